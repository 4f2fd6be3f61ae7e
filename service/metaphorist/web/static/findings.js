// The panels beside the text.

import { byId, counted, element, figure } from "./dom.js";
import { contextOf, countValues, densityProfile, mostNovel } from "./words.js";

const PROFILE_PARTS = 40;
const LEAST_WORDS_PER_PART = 8;
const DOMAIN_COUNT = 8;
const NOVEL_COUNT = 8;

export function showDensity(selection) {
  const [shaded, total] = [selection.shaded.size, selection.counted.length];
  const unit = selection.filters.contentOnly ? "content word" : "word";
  byId("density").textContent = total ? percent(shaded / total) : "–";
  byId("counts").textContent = `${shaded.toLocaleString("en")} of ${counted(total, unit)}`;
  const parts = Math.min(PROFILE_PARTS, Math.ceil(total / LEAST_WORDS_PER_PART));
  const densities = densityProfile(selection, parts);
  const highest = Math.max(...densities) || 1;
  const bars = densities.map((density) => {
    const bar = element("span");
    bar.style.height = percent(density / highest);
    bar.title = percent(density);
    return bar;
  });
  byId("profile").replaceChildren(...bars);
}

export function showDomains({ shaded, filters }, onChoose) {
  const items = countValues(shaded, "domain").slice(0, DOMAIN_COUNT).map(([domain, count]) => {
    const button = element("button", "", `${domain} `, element("b", "number", count.toLocaleString("en")));
    button.ariaPressed = filters.classes.some(([name]) => name === "domain");
    button.value = domain;
    button.addEventListener("click", () => {
      onChoose(domain); // which makes the buttons anew
      byId("domains").querySelector(`[value="${CSS.escape(domain)}"]`)?.focus();
    });
    return element("li", "", button);
  });
  byId("domains").replaceChildren(...items);
  byId("domains-card").hidden = !items.length;
}

export function showNovel({ shaded }, { hasNovelty }, onChoose) {
  const items = mostNovel(shaded, NOVEL_COUNT).map((word) => {
    const [left] = contextOf(word, 2);
    const [, right] = contextOf(word, 4);
    const phrase = element("span", "phrase", left, element("b", "", word.text), right);
    const button = element("button", "", phrase, element("span", "number", figure(word.novelty)));
    button.addEventListener("click", () => onChoose(word));
    return element("li", "", button);
  });
  byId("novel").replaceChildren(...items);
  let note = "The freshest metaphors, by novelty.";
  if (!items.length) note = "No content word passes the filters.";
  if (!hasNovelty) note = "This model rated no word's novelty.";
  byId("novel-note").textContent = note;
}

function percent(share) {
  return `${(100 * share).toFixed(1)}%`;
}
