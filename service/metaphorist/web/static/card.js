// The chosen word's card: each token field that has a help text, in plain words.

import { byId, element, figure } from "./dom.js";
import { ROLES, isMetaphor, valueOf } from "./words.js";

const POS_NAMES = {
  ADJ: "adjective", ADP: "preposition", ADV: "adverb", AUX: "auxiliary verb", CCONJ: "conjunction",
  DET: "determiner", INTJ: "interjection", NOUN: "noun", NUM: "number", PART: "particle",
  PRON: "pronoun", PROPN: "name", SCONJ: "conjunction", SYM: "symbol", VERB: "verb", X: "other",
};

export function showWord(word, { fields }, { filters, shaded }) {
  const card = byId("word-card");
  card.hidden = !word;
  if (word) {
    byId("verdict").replaceChildren(element("b", "", word.text), " ", verdict(word, filters, shaded));
    const facts = fields
      .filter((field) => field.help)
      .map((field) => [field, valueOf(word, field, filters)])
      .filter(([, value]) => value !== null);
    byId("word").replaceChildren(...facts.map(([field, value]) => fact(field, value)));
  }
  // The card sticks to the window's lower edge, and nothing must be scrolled to a place behind it.
  document.documentElement.style.scrollPaddingBottom = `${card.offsetHeight}px`;
}

function verdict(word, filters, shaded) {
  if (!isMetaphor(word, filters)) return "is taken as literal: its probability is under the threshold.";
  return shaded.has(word) ? "is taken as a metaphor." : "is taken as a metaphor, but a filter hides it.";
}

function fact({ name, label, help }, value) {
  let shown = typeof value === "number" ? figure(value) : String(value);
  if (name === "pos") shown = POS_NAMES[value] ?? value;
  const item = element("div", "", element("dt", "", label), element("dd", "value", shown));
  item.append(element("dd", "note", help));
  item.dataset.field = name;
  if (ROLES.includes(name)) item.dataset.role = name;
  return item;
}
