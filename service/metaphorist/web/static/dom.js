// Shorthands for the page's elements. Children that are strings stay text.

export const byId = (id) => document.getElementById(id);

export const on = (id, type, listener) => byId(id).addEventListener(type, listener);

export function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

export function counted(count, noun) {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

/** Two decimals, cut and not rounded: a score shown as 0.62 passes a filter set to 0.62. */
export function figure(score) {
  return score.toFixed(4).slice(0, -2);
}
