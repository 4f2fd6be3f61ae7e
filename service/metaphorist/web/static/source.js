// The text box. What was typed or pasted there is kept when a file or the example takes its place.

export class Source {
  #box;
  #undoButton;
  #onChange;
  #drafts = [];
  #opened; // what fills the box, until it is edited: the box would change a file's line ends

  constructor(box, undoButton, onChange) {
    this.#box = box;
    this.#undoButton = undoButton;
    this.#onChange = onChange;
    box.addEventListener("input", onChange);
    undoButton.addEventListener("click", () => this.#bringBack());
    // A text that a script puts in the box ends the browser's own history of it.
    document.addEventListener("keydown", (event) => {
      const isUndo = event.key?.toLowerCase() === "z" && (event.ctrlKey || event.metaKey) && !event.shiftKey;
      if (!isUndo || !this.#drafts.length || !this.#isUnedited()) return;
      event.preventDefault();
      this.#bringBack();
    });
  }

  /** The `documents`, each with its `text`, and the `name` and `warnings` of any file. */
  read() {
    return this.#isUnedited() ? this.#opened.content : { documents: [{ text: this.#box.value }] };
  }

  open(content) {
    if (this.#isDraft()) this.#drafts.push(this.#box.value);
    this.#box.value = content.documents.map(({ text }) => text).join("\n\n");
    this.#opened = { content, value: this.#box.value };
    this.#changed();
  }

  #bringBack() {
    if (this.#isDraft()) this.#drafts.unshift(this.#box.value);
    this.#box.value = this.#drafts.pop();
    this.#opened = undefined;
    this.#box.focus();
    this.#changed();
  }

  #isUnedited() {
    return this.#box.value === this.#opened?.value;
  }

  #isDraft() {
    return !this.#isUnedited() && this.#box.value.trim() !== "";
  }

  #changed() {
    this.#undoButton.hidden = !this.#drafts.length;
    this.#onChange();
  }
}
