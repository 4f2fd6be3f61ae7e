// The panels beside the text.

import { ROLES } from "./reader.js";
import { argumentOf, contextOf, densityProfile, mostNovel } from "./words.js";

const PROFILE_PARTS = 40;
const LEAST_WORDS_PER_PART = 8;
const NOVEL_COUNT = 8;

export const byId = (id) => document.getElementById(id);

export function showWord(word) {
  byId("no-word").hidden = Boolean(word);
  byId("word").hidden = !word;
  if (!word) return;
  const facts = {
    word: word.text,
    probability: word.probability.toFixed(4),
    novelty: word.novelty?.toFixed(2) ?? "–",
    tag: word.pos,
  };
  if (word.pos === "VERB") {
    for (const role of ROLES) facts[role] = argumentOf(word, role)?.text ?? "–";
  }
  const items = Object.entries(facts).map(([name, value]) => {
    const item = element("div", "", element("dt", "", name), element("dd", "", value));
    if (ROLES.includes(name)) item.dataset.role = name;
    return item;
  });
  byId("word").replaceChildren(...items);
}

export function showDensity(selection, { contentOnly }) {
  const [shaded, counted] = [selection.shaded.size, selection.counted.length];
  const unit = contentOnly ? "content words" : "words";
  byId("density").textContent = counted ? percent(shaded / counted) : "–";
  byId("counts").textContent =
    `${shaded.toLocaleString("en")} of ${counted.toLocaleString("en")} ${unit}`;
  const parts = Math.min(PROFILE_PARTS, Math.ceil(counted / LEAST_WORDS_PER_PART));
  const densities = densityProfile(selection, parts);
  const highest = Math.max(...densities) || 1;
  const bars = densities.map((density) => {
    const bar = element("span", "");
    bar.style.height = percent(density / highest);
    bar.title = percent(density);
    return bar;
  });
  byId("profile").replaceChildren(...bars);
}

export function showNovel(shaded, { text, hasNovelty }, onChoose) {
  const items = mostNovel(shaded, NOVEL_COUNT).map((word) => {
    const [left] = contextOf(word, text, 1);
    const [, right] = contextOf(word, text, 4);
    const phrase = element("span", "phrase", left, element("b", "", word.text), right);
    const button = element("button", "", phrase, element("span", "number", word.novelty.toFixed(2)));
    button.addEventListener("click", () => onChoose(word));
    return element("li", "", button);
  });
  byId("novel").replaceChildren(...items);
  byId("no-novel").hidden = items.length > 0;
  byId("no-novel").textContent =
    hasNovelty ? "No content word passes the filters." : "This model rated no word's novelty.";
}

function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

function percent(share) {
  return `${(100 * share).toFixed(1)}%`;
}
