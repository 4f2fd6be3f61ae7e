"use strict";
// Searches the sentences that concordance.py embeds. The address holds the search, so that every
// count on the page is a link, and Back returns to it. Users' text is only ever set as text.

const PREFIX = "#sentences?";
const PAGE = 20;
const LISTED_LEMMAS = 12;
const MAX_OPTIONS = 1000;
const CONTENT = new Set(["NOUN", "VERB", "ADJ", "ADV"]);
const [QUOTATION, START, END, LEMMA, PROBABILITY, NOVELTY, WIDTH] = [0, 1, 2, 3, 4, 5, 6];

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const form = byId("search");
const count = data.uses.length / WIDTH;
const topics = new Map(data.topics.map(({ name, uses }) => [name, new Set(uses)]));
const field = (use, column) => data.uses[use * WIDTH + column];
const sourceOf = (use) => data.sources[field(use, QUOTATION)];
const whole = (number) => number.toLocaleString("en");
const ORDERS = new Map([
  ["text", (use) => use],
  ["novel", (use) => -field(use, NOVELTY)],
  ["sure", (use) => -field(use, PROBABILITY)],
  ["unsure", (use) => field(use, PROBABILITY)],
]);

const shuffled = []; // the default order, so that a first page is a fair sample
for (let use = 0, seed = 1; use < count; use++) {
  seed = (seed * 48271) % 0x7fffffff;
  const place = seed % (use + 1);
  shuffled[use] = shuffled[place];
  shuffled[place] = use;
}
let found = [];

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function addOptions(select, values) {
  for (const value of values) select.add(new Option(value, value));
}

function buildForm() {
  const distinct = (place) => [...new Set(data.lemmas.map((lemma) => lemma[place]))].sort();
  addOptions(form.elements.pos, distinct(1));
  addOptions(form.elements.domain, distinct(2).filter(Boolean));
  if (topics.size) addOptions(form.elements.topic, topics.keys());
  data.columns.forEach(({ name, values }, column) => {
    const isList = values.length <= MAX_OPTIONS;
    const control = element(isList ? "select" : "input", { name: `group${column}` });
    if (isList) {
      control.add(new Option("Any", ""));
      addOptions(control, values);
    }
    byId("document").before(element("label", {}, name, control));
  });
  form.hidden = false;
}

function lemmaTest(query) {
  const [typed, pos, domain] = ["lemma", "pos", "domain"].map((key) => query.get(key) ?? "");
  const words = typed.toLowerCase().split(",").map((word) => word.trim()).filter(Boolean);
  const matches = (lemma) =>
    words.some((word) => (word.endsWith("*") ? lemma.startsWith(word.slice(0, -1)) : lemma === word));
  return ([lemma, tag, ownDomain]) =>
    (query.has("exact") ? lemma === typed : !words.length || matches(lemma.toLowerCase())) &&
    (!pos || pos === tag || (pos === "content" && CONTENT.has(tag))) &&
    (!domain || domain === ownDomain);
}

function documentTest(query) {
  const typed = query.get("document") ?? "";
  const isWholeName = data.documents.includes(typed);
  const columns = data.columns.map(({ values, ofDocument }, column) => {
    const [only, but] = [query.get(`group${column}`), query.get(`but${column}`)];
    const fits = values.map(
      (value) => (!only || value === only) && (!but || (value !== but && value !== data.noValue)),
    );
    return (place) => fits[ofDocument[place]];
  });
  return (name, place) =>
    (!typed || (isWholeName ? name === typed : name.toLowerCase().includes(typed.toLowerCase()))) &&
    columns.every((fits) => fits(place));
}

function search(query) {
  const lemmas = data.lemmas.map(lemmaTest(query));
  const documents = data.documents.map(documentTest(query));
  const about = query.get("topic") ? (topics.get(query.get("topic")) ?? new Set()) : null;
  found = shuffled.filter(
    (use) => lemmas[field(use, LEMMA)] && documents[sourceOf(use)] && (!about || about.has(use)),
  );
  const key = ORDERS.get(query.get("order"));
  if (key) found.sort((a, b) => key(a) - key(b));
  showCount(query);
  showLemmas(query);
  byId("results").replaceChildren();
  showMore();
}

function showCount(query) {
  const counted = (number, noun) => `${whole(number)} ${noun}${number === 1 ? "" : "s"}`;
  const documents = new Set(found.map(sourceOf)).size;
  const others = data.columns
    .map(({ name }, column) => [name, query.get(`but${column}`)])
    .filter(([, value]) => value)
    .map(([name, value]) => `, where ${name} is not ${value}`);
  byId("count").textContent =
    `${counted(found.length, "metaphor")} in ${counted(documents, "document")}` +
    `${others.join("")}${count < data.total ? ", in the sample" : ""}.`;
}

function showLemmas(query) {
  const counts = new Map();
  for (const use of found) counts.set(field(use, LEMMA), (counts.get(field(use, LEMMA)) ?? 0) + 1);
  const ranked = [...counts].sort((a, b) => b[1] - a[1]);
  const parts = ranked.slice(0, LISTED_LEMMAS).flatMap(([number, uses], place) => {
    const [lemma, pos] = data.lemmas[number];
    const narrower = new URLSearchParams({ ...Object.fromEntries(query), lemma, pos, exact: 1 });
    const link = element("a", { href: PREFIX + narrower }, whole(uses));
    return [`${place ? "," : "Of them:"} ${lemma} (${pos.toLowerCase()}, `, link, ")"];
  });
  const rest = ranked.length > LISTED_LEMMAS ? ` and ${whole(ranked.length - LISTED_LEMMAS)} more` : "";
  byId("lemmas").replaceChildren(...(ranked.length > 1 ? [...parts, `${rest}.`] : []));
}

function showMore() {
  const shown = byId("results").childElementCount;
  byId("results").append(...found.slice(shown, shown + PAGE).map(quotation));
  byId("more").hidden = shown + PAGE >= found.length;
}

function quotation(use) {
  const characters = [...data.quotations[field(use, QUOTATION)]]; // offsets are code points
  const [start, end, source] = [field(use, START), field(use, END), sourceOf(use)];
  const part = (from, to) => characters.slice(from, to).join("");
  const score = (name, column) =>
    field(use, column) < 0 ? "" : `${name} ${(field(use, column) / 100).toFixed(2)}`;
  const facts = new Set([
    data.documents[source],
    ...data.columns.map(({ values, ofDocument }) => values[ofDocument[source]]),
    data.lemmas[field(use, LEMMA)][2],
    score("probability", PROBABILITY),
    score("novelty", NOVELTY),
  ]);
  const below = element("span", { className: "source" }, [...facts].filter(Boolean).join(" · "));
  return element("li", {}, part(0, start), element("mark", {}, part(start, end)), part(end), " ", below);
}

function addressQuery() {
  return new URLSearchParams(location.hash.startsWith(PREFIX) ? location.hash.slice(PREFIX.length) : "");
}

function follow() {
  const query = addressQuery();
  for (const control of form.querySelectorAll("[name]")) {
    const value = query.get(control.name) ?? "";
    control.value = value;
    if (control.value !== value && control.options) control.add(new Option(value, value, false, true));
  }
  search(query);
}

function goToSearch() {
  byId("sentences").scrollIntoView();
  byId("sentences").querySelector("h2").focus({ preventScroll: true });
}

function change(query) {
  history.replaceState(null, "", PREFIX + query);
  search(query);
}

form.addEventListener("input", ({ target }) => {
  const query = addressQuery();
  query.set(target.name, target.value);
  if (target.name === "lemma") query.delete("exact");
  if (target.name.startsWith("group")) query.delete(target.name.replace("group", "but"));
  change(query);
});
form.addEventListener("reset", () => change(new URLSearchParams()));
form.addEventListener("submit", (event) => event.preventDefault());
byId("more").addEventListener("click", showMore);
addEventListener("popstate", follow);
addEventListener("click", (event) => {
  const address = event.target.closest("a")?.getAttribute("href");
  if (!address?.startsWith(PREFIX) || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  history.pushState(null, "", address);
  follow();
  goToSearch();
});

buildForm();
follow();
if (location.hash.startsWith(PREFIX)) goToSearch();
