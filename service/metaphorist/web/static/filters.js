// The controls that choose which words are shaded.

import { byId, element, on } from "./dom.js";
import { countValues } from "./words.js";

export class Filters {
  #onChange;
  #model;
  #threshold; // the slider would round a model's own
  #menus = new Map();

  constructor(onChange) {
    this.#onChange = onChange;
    on("threshold", "input", ({ target }) => (this.#threshold = target.valueAsNumber));
    on("filters", "input", onChange);
  }

  /** Fit the controls to a result. Choices carry over, but a threshold not to another model. */
  fit({ words, hasNovelty, model, fields }) {
    if (model.name !== this.#model) byId("threshold").value = this.#threshold = model.threshold;
    this.#model = model.name;
    byId("novelty").disabled = !hasNovelty;
    if (!hasNovelty) byId("novelty").value = 0;
    // Each field that sorts metaphors into named classes, such as their kind, gets a menu.
    for (const field of fields.filter((field) => field.isOnlyOnMetaphors)) {
      const values = countValues(words, field.name).map(([value]) => value).sort();
      if (!values.length && !this.#menus.has(field.name)) continue;
      const menu = this.#menus.get(field.name) ?? this.#addMenu(field);
      const chosen = values.includes(menu.value) ? menu.value : "";
      menu.replaceChildren(new Option("any", ""), ...values.map((value) => new Option(value, value)));
      menu.value = chosen;
      menu.closest("div").hidden = !values.length;
    }
  }

  /** Show one class of a field alone, or all again if it was alone already. */
  toggle(name, value) {
    const menu = this.#menus.get(name);
    menu.value = menu.value === value ? "" : value;
    this.#onChange();
  }

  /** `classes` has the name and the chosen value of each menu that is not at "any". */
  read() {
    return {
      threshold: this.#threshold,
      leastNovelty: byId("novelty").valueAsNumber,
      contentOnly: byId("content-only").checked,
      classes: [...this.#menus].map(([name, { value }]) => [name, value]).filter(([, value]) => value),
    };
  }

  show({ threshold, leastNovelty }) {
    byId("threshold-value").textContent =
      threshold.toLocaleString("en", { minimumFractionDigits: 2, maximumFractionDigits: 4 });
    byId("novelty-value").textContent = leastNovelty ? leastNovelty.toFixed(2) : "any";
  }

  #addMenu({ name, label, help }) {
    const menu = Object.assign(element("select"), { id: `${name}-filter` });
    const note = Object.assign(element("p", "note", help), { id: `${name}-help` });
    const caption = Object.assign(element("label", "", label), { htmlFor: menu.id });
    menu.setAttribute("aria-describedby", note.id);
    byId("filters").append(element("div", "", caption, " ", menu, note));
    this.#menus.set(name, menu);
    return menu;
  }
}
