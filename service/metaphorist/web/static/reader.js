// The pane that shows the text, exactly as it was sent, with an element for each word.

import { element } from "./dom.js";
import { ROLES, argumentOf } from "./words.js";

// The browser lays out only the blocks in view, which keeps a long text quick. A block ends at the
// first line break after so many words, or failing that at a sentence's end.
const LEAST_BLOCK_WORDS = 400;
const LONG_BLOCK_WORDS = 1000;
const NEAR_BLOCKS = 2; // enough to fill a window on either side of a word

export class Reader {
  #pane;
  #onChoose;
  #words = [];
  #spans = [];
  #wordOfSpan = new Map();
  #shaded = new Set();
  #chosen;

  /** `onChoose` is called when `chosen` has changed, before the word is brought into view. */
  constructor(pane, onChoose) {
    this.#pane = pane;
    this.#onChoose = onChoose;
    pane.addEventListener("click", (event) => this.choose(this.#wordOfSpan.get(event.target)));
    pane.addEventListener("keydown", (event) => this.#move(event));
  }

  get chosen() {
    return this.#chosen;
  }

  show(documents, words) {
    this.#chosen = undefined;
    this.#words = words;
    this.#shaded = new Set();
    this.#spans = words.map((word) => element("span", "", word.text));
    this.#wordOfSpan = new Map(words.map((word) => [this.#spans[word.position], word]));
    this.#pane.replaceChildren(this.#makeBlocks(documents));
    this.#pane.scrollTop = 0;
  }

  /** Shade this set of words, touching only those that change. */
  shade(shaded) {
    for (const word of this.#shaded) {
      if (!shaded.has(word)) this.#spans[word.position].classList.remove("metaphor");
    }
    for (const word of shaded) {
      if (this.#shaded.has(word)) continue;
      const span = this.#spans[word.position];
      span.classList.add("metaphor");
      span.style.setProperty("--probability", word.probability);
      if (word.kind) span.dataset.kind = word.kind;
    }
    this.#shaded = shaded;
  }

  /** Outline the word, and move the view and the focus to it. With none, the pane takes the focus. */
  choose(word) {
    if (this.#chosen) this.#outline(this.#chosen, false);
    this.#chosen = word;
    this.#onChoose();
    if (!word) return this.#pane.focus({ preventScroll: true });
    this.#outline(word, true);
    this.#reveal(this.#spans[word.position]);
  }

  #makeBlocks(documents) {
    const blocks = document.createDocumentFragment();
    let block = blocks.appendChild(element("p"));
    let [blockStart, next] = [0, 0];
    const endBlock = () => {
      blockStart = next;
      block = blocks.appendChild(element("p"));
    };
    for (const source of documents) {
      if (next - blockStart >= LEAST_BLOCK_WORDS) endBlock();
      if (documents.length > 1) block.appendChild(element("cite")).dataset.id = source.id;
      let shown = 0;
      for (; this.#words[next]?.source === source; next++) {
        const word = this.#words[next];
        let gap = source.text.slice(shown, word.start);
        const size = next - blockStart;
        const isLong = size >= LONG_BLOCK_WORDS && word.sentence !== this.#words[next - 1].sentence;
        const cut = gap.lastIndexOf("\n") + 1 || (isLong ? gap.lastIndexOf(" ") + 1 : 0);
        if (cut && size >= LEAST_BLOCK_WORDS) {
          block.append(gap.slice(0, cut));
          gap = gap.slice(cut);
          endBlock();
        }
        block.append(gap, this.#spans[next]);
        shown = word.end;
      }
      block.append(source.text.slice(shown));
    }
    return blocks;
  }

  #reveal(span) {
    // A block that is not laid out has a guessed height. Those around the word would get their true
    // one just after the jump, and push it out of view.
    const blocks = [...this.#pane.children];
    const here = blocks.indexOf(span.parentElement);
    for (const block of blocks.slice(Math.max(0, here - NEAR_BLOCKS), here + NEAR_BLOCKS + 1)) {
      block.classList.add("laid-out");
    }
    span.tabIndex = -1;
    span.focus({ preventScroll: true });
    const [word, pane] = [span, this.#pane].map((node) => node.getBoundingClientRect());
    const isFar = word.bottom < pane.top - pane.height / 2 || word.top > pane.bottom + pane.height / 2;
    if (isFar) this.#pane.scrollTop += word.top - pane.top - pane.height / 2;
    if (span.getBoundingClientRect().top < 0) this.#pane.scrollIntoView({ block: "nearest" });
    span.scrollIntoView({ block: "nearest" });
  }

  #outline(word, isOn) {
    this.#spans[word.position].classList.toggle("chosen", isOn);
    for (const role of ROLES) {
      const span = this.#spans[argumentOf(word, role)?.position];
      if (isOn) span?.setAttribute("data-role", role);
      else span?.removeAttribute("data-role");
    }
  }

  #move(event) {
    if (event.altKey || event.ctrlKey || event.metaKey || event.shiftKey) return;
    if (event.key === "Escape") return this.choose(undefined);
    const words = this.#words;
    const here = this.#chosen?.position ?? -1;
    const find = {
      ArrowRight: () => words[here + 1],
      ArrowLeft: () => words[here - 1],
      ArrowDown: () => [...this.#shaded].find((word) => word.position > here),
      ArrowUp: () => [...this.#shaded].findLast((word) => word.position < here),
      Home: () => words[0],
      End: () => words.at(-1),
    }[event.key];
    if (!find) return;
    event.preventDefault();
    this.choose(find() ?? this.#chosen);
  }
}
