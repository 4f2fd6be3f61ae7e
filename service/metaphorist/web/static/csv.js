// The download: a row per word, for a spreadsheet.

import { argumentOf, contextOf } from "./words.js";

const CONTEXT_TOKENS = 10;

/** `words` are in the text's order. Offsets are written as code points, as the service's are. */
export function toCsv(words, { text, threshold, model, version }) {
  const codePointsTo = codePointCounter(text);
  const header = ["sentence", "index", "start", "end", "left", "text", "right", "lemma", "pos"]
    .concat(["probability", "metaphor", "novelty", "subject", "object"])
    .concat(["threshold", "model", "model_version"]);
  const rows = words.map((word) => {
    const isMetaphor = word.probability >= threshold;
    const [left, right] = contextOf(word, text, CONTEXT_TOKENS);
    return [
      word.sentenceIndex, word.index, codePointsTo(word.start), codePointsTo(word.end),
      left.trim(), word.text, right.trim(), word.lemma, word.pos,
      word.probability, isMetaphor, isMetaphor ? word.novelty : null,
      argumentOf(word, "subject")?.text, argumentOf(word, "object")?.text,
      threshold, model, version,
    ];
  });
  // Excel reads a file as UTF-8 only if it begins with a byte order mark.
  return "\ufeff" + [header, ...rows].map((row) => row.map(toCell).join(",") + "\r\n").join("");
}

export function download(name, csv) {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([csv], { type: "text/csv" }));
  link.download = name;
  link.click();
  URL.revokeObjectURL(link.href);
}

function toCell(value) {
  if (typeof value !== "string") return value ?? "";
  const inert = /^[-=+@＝＋－＠]/.test(value) ? `'${value}` : value; // or it would run as a formula
  return `"${inert.replaceAll('"', '""')}"`;
}

/** Converts ascending UTF-16 offsets. */
function codePointCounter(text) {
  let units = 0;
  let codePoints = 0;
  return (offset) => {
    for (; units < offset; codePoints++) units += text.codePointAt(units) > 0xffff ? 2 : 1;
    return codePoints;
  };
}
