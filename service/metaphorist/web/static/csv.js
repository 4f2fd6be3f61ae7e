// The download: a row per word, for a spreadsheet.

import { contextOf, valueOf } from "./words.js";

const CONTEXT_TOKENS = 10;
const PLACE = ["sentence", "index", "start", "end", "left", "text", "right"];

/** `words` are in the text's order. Offsets are written as code points, as the service's are. */
export function toCsv(words, result, { filters, shaded }) {
  const fields = result.fields.filter(({ name }) => !PLACE.includes(name));
  const settings = {
    threshold: filters.threshold,
    model: result.model.name,
    model_version: result.version,
    line_per_sentence: result.request.isLinePerSentence,
    least_novelty: filters.leastNovelty,
    content_words_only: filters.contentOnly,
    ...Object.fromEntries(filters.classes.map(([name, value]) => [`only_${name}`, value])),
    file: result.request.name,
  };
  const header = [...PLACE, ...fields.map(({ name }) => name), ...Object.keys(settings)];
  const codePointsTo = codePointCounter();
  const rows = words.map((word) => {
    const [left, right] = contextOf(word, CONTEXT_TOKENS);
    const [start, end] = [word.start, word.end].map((offset) => codePointsTo(word.source, offset));
    return [
      word.sentenceIndex, word.index, start, end, left.trim(), word.text, right.trim(),
      ...fields.map((field) => valueOf(word, field, filters)),
      ...Object.values(settings), word.source.id, shaded.has(word),
    ];
  });
  const lines = [[...header, "document", "shaded"], ...rows].map((row) => row.map(toCell).join(","));
  // Excel reads a file as UTF-8 only if it begins with a byte order mark.
  return `\ufeff${lines.join("\r\n")}\r\n`;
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
  const inert = /^\s*[-=+@＝＋－＠]/.test(value) ? `'${value}` : value; // or it would run as a formula
  return `"${inert.replaceAll('"', '""')}"`;
}

/** Converts UTF-16 offsets that ascend within each document. */
function codePointCounter() {
  let current, units, codePoints;
  return (source, offset) => {
    if (source !== current) [current, units, codePoints] = [source, 0, 0];
    for (; units < offset; codePoints++) units += source.text.codePointAt(units) > 0xffff ? 2 : 1;
    return codePoints;
  };
}
