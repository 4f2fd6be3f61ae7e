// A reply as a flat list of words, and what the filters make of it. Offsets are UTF-16 units.

export const ROLES = ["subject", "object"];

const CONTENT_POS = new Set(["NOUN", "VERB", "ADJ", "ADV"]);

/** The tokens that are words, each with its `position` in the list, its `sentence` and
 * the document that is its `source`.
 */
export function listWords(reply, documents) {
  const words = [];
  documents.forEach((source, number) => {
    reply.documents[number].sentences.forEach((sentence, sentenceIndex) => {
      for (const token of sentence.tokens) {
        if (!token.metaphor) continue; // at threshold 0, every word is one, and nothing else
        const place = { source, sentence, sentenceIndex, position: words.length };
        words.push(Object.assign(token, place, { isContent: CONTENT_POS.has(token.pos) }));
      }
    });
  });
  return words;
}

export function isMetaphor(word, { threshold }) {
  return word.probability >= threshold;
}

/** A field as the service gives it at the filters' threshold, with an argument as its word. */
export function valueOf(word, { name, isOnlyOnMetaphors }, filters) {
  if (name === "metaphor") return isMetaphor(word, filters);
  if (ROLES.includes(name)) return argumentOf(word, name)?.text ?? null;
  return isOnlyOnMetaphors && !isMetaphor(word, filters) ? null : word[name];
}

/** `counted` are the words that the density is taken over; `shaded` are the metaphors among them. */
export function applyFilters(words, filters) {
  const counted = filters.contentOnly ? words.filter((word) => word.isContent) : words;
  const shaded = counted.filter(
    (word) =>
      isMetaphor(word, filters) &&
      (word.novelty ?? 0) >= filters.leastNovelty &&
      filters.classes.every(([name, value]) => word[name] === value),
  );
  return { filters, counted, shaded: new Set(shaded) };
}

/** The density in each of `parts` stretches of equally many words. */
export function densityProfile({ counted, shaded }, parts) {
  return Array.from({ length: parts }, (_, part) => {
    const [start, end] = [part, part + 1].map((edge) => Math.round((edge * counted.length) / parts));
    return counted.slice(start, end).filter((word) => shaded.has(word)).length / (end - start);
  });
}

/** Each name that a field has on these words, with its count, commonest first. */
export function countValues(words, name) {
  const counts = new Map();
  for (const { [name]: value } of words) {
    if (typeof value === "string") counts.set(value, (counts.get(value) ?? 0) + 1);
  }
  return [...counts].sort((a, b) => b[1] - a[1]);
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
export function contextOf(word, reach) {
  const { sentence: { tokens }, source: { text } } = word;
  const start = tokens[Math.max(0, word.index - reach)].start;
  const end = tokens[Math.min(tokens.length - 1, word.index + reach)].end;
  const sides = [text.slice(start, word.start), text.slice(word.end, end)];
  return sides.map((side) => side.replace(/\s+/g, " "));
}
