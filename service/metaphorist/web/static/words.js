// A reply as a flat list of words, and what the filters make of it. Offsets are UTF-16 units.

const CONTENT_POS = new Set(["NOUN", "VERB", "ADJ", "ADV"]);

/** The tokens that are not punctuation, each with its `position` in the list and its sentence. */
export function listWords(sentences) {
  const words = [];
  sentences.forEach((sentence, sentenceIndex) => {
    for (const token of sentence.tokens) {
      if (token.pos === "PUNCT") continue;
      const isContent = CONTENT_POS.has(token.pos);
      words.push(Object.assign(token, { sentence, sentenceIndex, isContent, position: words.length }));
    }
  });
  return words;
}

/** `counted` are the words that the density is taken over; `shaded` are the metaphors among them. */
export function applyFilters(words, { threshold, leastNovelty, contentOnly }) {
  const counted = contentOnly ? words.filter((word) => word.isContent) : words;
  const shaded = counted.filter(
    (word) => word.probability >= threshold && (word.novelty ?? 0) >= leastNovelty,
  );
  return { counted, shaded: new Set(shaded) };
}

/** The density in each of `parts` stretches of equally many words. */
export function densityProfile({ counted, shaded }, parts) {
  return Array.from({ length: parts }, (_, part) => {
    const [start, end] = [part, part + 1].map((edge) => Math.round((edge * counted.length) / parts));
    return counted.slice(start, end).filter((word) => shaded.has(word)).length / (end - start);
  });
}

/** The most novel use of each lemma, most novel first. */
export function mostNovel(words, count) {
  const best = new Map();
  for (const word of words) {
    if ((word.novelty ?? -1) > (best.get(word.lemma)?.novelty ?? -1)) best.set(word.lemma, word);
  }
  return [...best.values()].sort((a, b) => b.novelty - a.novelty).slice(0, count);
}

/** The token that is the word's "subject" or "object", if it has one. */
export function argumentOf(word, role) {
  return word[role] === null ? undefined : word.sentence.tokens[word[role]];
}

/** The text of up to `reach` tokens before and after the word, within its sentence. */
export function contextOf(word, text, reach) {
  const { tokens } = word.sentence;
  const start = tokens[Math.max(0, word.index - reach)].start;
  const end = tokens[Math.min(tokens.length - 1, word.index + reach)].end;
  const sides = [text.slice(start, word.start), text.slice(word.end, end)];
  return sides.map((side) => side.replace(/\s+/g, " "));
}
