// The pane that shows the text, exactly as it was sent, with an element for each word.

import { argumentOf } from "./words.js";

export const ROLES = ["subject", "object"];

const BLOCK_WORDS = 1000; // a longer paragraph goes on in a new block at its next sentence

export class Reader {
  #pane;
  #onChoose;
  #words = [];
  #spans = [];
  #wordOfSpan = new Map();
  #shaded = new Set();
  #chosen;

  /** `onChoose` gets the word that was chosen, or undefined when none is. */
  constructor(pane, onChoose) {
    this.#pane = pane;
    this.#onChoose = onChoose;
    pane.addEventListener("click", (event) => this.choose(this.#wordOfSpan.get(event.target)));
    pane.addEventListener("keydown", (event) => this.#move(event));
  }

  show(text, words) {
    this.choose(undefined);
    this.#words = words;
    this.#shaded = new Set();
    // The browser lays out only the blocks in view, which keeps a long text quick.
    const blocks = document.createDocumentFragment();
    let block = blocks.appendChild(document.createElement("p"));
    let shown = 0;
    let blockStart = 0;
    this.#spans = words.map((word) => {
      const gap = text.slice(shown, word.start);
      const isFull = word.index === 0 && word.position - blockStart >= BLOCK_WORDS;
      const cut = gap.lastIndexOf("\n") + 1 || (isFull ? gap.length : 0);
      if (cut) {
        blockStart = word.position;
        block.append(gap.slice(0, cut));
        block = blocks.appendChild(document.createElement("p"));
      }
      const span = document.createElement("span");
      span.textContent = word.text;
      block.append(gap.slice(cut), span);
      shown = word.end;
      return span;
    });
    block.append(text.slice(shown));
    this.#wordOfSpan = new Map(words.map((word) => [this.#spans[word.position], word]));
    this.#pane.replaceChildren(blocks);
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
    }
    this.#shaded = shaded;
  }

  choose(word) {
    if (this.#chosen) this.#outline(this.#chosen, false);
    this.#chosen = word;
    if (word) {
      this.#outline(word, true);
      this.#spans[word.position].scrollIntoView({ block: "nearest" });
    }
    this.#onChoose(word);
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
