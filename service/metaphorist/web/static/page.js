// The form, the filters, and the state that they share.

import { detect, listModels } from "./api.js";
import { download, toCsv } from "./csv.js";
import { byId, showDensity, showNovel, showWord } from "./findings.js";
import { Reader } from "./reader.js";
import { applyFilters, listWords } from "./words.js";

const EXAMPLE = `The old harbour town had been bleeding jobs for a decade when the storm arrived. \
Water filled the cellars and carried two boats into the market square. Rumours flooded the cafés, \
and the mayor, who had built her career on cheap promises, watched her support evaporate.

The council absorbed the costs. Volunteers dug mud out of the school while the newspapers \
attacked every plan and buried the good news on page nine. Grief gnawed at the fishermen all \
winter. But in spring a fragile hope took root, and money began to trickle back.

Today the harbour is busy again. Children swim from the new pier, the boats leave at dawn, and \
the storm has become a ghost that haunts only the oldest conversations.`;

const reader = new Reader(byId("reader"), showWord);
let models = [];
let opened; // a file's name and exact text, until it is edited: a text area changes line ends
let pending; // the request under way
let result; // the text on show, its words, and its model and threshold
let selection; // what the filters leave of it

async function loadModels(options) {
  models = await listModels(options);
  byId("model").replaceChildren(...models.map(({ name }) => new Option(name, name)));
  byId("model-field").hidden = models.length < 2;
}

async function analyse() {
  const text = opened?.text ?? byId("text").value;
  const name = opened?.name;
  if (!text.trim()) return showError(new Error("There is no text yet. Paste some, or open a file."));
  pending?.abort();
  pending = new AbortController();
  const options = { key: byId("key").value.trim(), signal: pending.signal };
  byId("error").hidden = true;
  showBusy(true);
  try {
    if (!models.length) await loadModels(options);
    const fields = { text, model: byId("model").value, line_per_sentence: byId("lines").checked };
    showResult(await detect(fields, options), text, name);
  } catch (error) {
    if (!options.signal.aborted) showError(error);
  }
}

function showResult(reply, text, name) {
  const { model, model_version: version } = reply;
  const words = listWords(reply.documents[0].sentences);
  const hasNovelty = words.some((word) => word.novelty !== null);
  // A reader's own threshold carries over to the next text, but not to another model.
  const { threshold } = result?.model === model ? result : models.find((m) => m.name === model);
  result = { text, name, words, hasNovelty, model, version, threshold };
  byId("threshold").value = threshold;
  byId("novelty").disabled = !hasNovelty;
  byId("version").textContent = `Scored by ${model}, version ${version}.`;
  byId("result").hidden = false;
  reader.show(text, words);
  refresh();
  showBusy(false);
  byId("status").textContent = `Read ${words.length.toLocaleString("en")} words.`;
}

function refresh() {
  const filters = {
    threshold: result.threshold,
    leastNovelty: result.hasNovelty ? byId("novelty").valueAsNumber : 0,
    contentOnly: byId("content-only").checked,
  };
  selection = applyFilters(result.words, filters);
  byId("threshold-value").textContent =
    filters.threshold.toLocaleString("en", { minimumFractionDigits: 2, maximumFractionDigits: 4 });
  byId("novelty-value").textContent = filters.leastNovelty ? filters.leastNovelty.toFixed(2) : "any";
  reader.shade(selection.shaded);
  showDensity(selection, filters);
  showNovel(selection.shaded, result, (word) => reader.choose(word));
}

function showBusy(isBusy) {
  byId("result").ariaBusy = isBusy;
  byId("status").textContent = isBusy ? "Reading…" : "";
}

/** The result goes too, so that it is not taken for that of the text that failed. */
function showError(error) {
  pending?.abort();
  showBusy(false);
  byId("result").hidden = true;
  byId("error").textContent = error.message;
  byId("error").hidden = false;
  if (error.status === 401) {
    byId("key-field").hidden = false;
    byId("key").focus();
  }
}

async function openFiles([file, ...others]) {
  if (others.length) {
    return showError(new Error("Drop one file at a time. For many, run: metaphorist detect FOLDER"));
  }
  try {
    const text = new TextDecoder("utf-8", { fatal: true }).decode(await file.arrayBuffer());
    opened = { name: file.name, text };
  } catch {
    return showError(new Error(`${file.name} is not UTF-8 text. Save it as that, or paste its text.`));
  }
  byId("text").value = opened.text;
  analyse();
}

function save(words, kind) {
  const stem = result.name ? `${result.name.replace(/\.[^.]*$/, "")}-` : "";
  download(`${stem}${kind}.csv`, toCsv(words, result));
}

const on = (id, type, listener) => byId(id).addEventListener(type, listener);

on("form", "submit", (event) => {
  event.preventDefault();
  analyse();
});
on("text", "keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) analyse();
});
on("text", "input", () => (opened = undefined));
on("example", "click", () => {
  opened = undefined;
  byId("text").value = EXAMPLE;
  analyse();
});
on("open", "click", () => byId("file").click());
on("file", "change", ({ target }) => {
  if (target.files.length) openFiles([...target.files]);
  target.value = ""; // so that the same file can be opened again
});
for (const id of ["model", "lines"]) on(id, "change", () => pending && analyse());
on("threshold", "input", ({ target }) => {
  result.threshold = target.valueAsNumber;
  refresh();
});
for (const id of ["novelty", "content-only"]) on(id, "input", refresh);
on("save-metaphors", "click", () => save([...selection.shaded], "metaphors"));
on("save-words", "click", () => save(result.words, "words"));

for (const type of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(type, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    document.body.classList.toggle("dropping", type === "dragover");
    if (type === "drop") openFiles([...event.dataTransfer.files]);
  });
}

loadModels({ key: "" }).catch(showError);
