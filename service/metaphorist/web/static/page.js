// The form, its requests, and the result that the other parts show.

import { describeService, detect, extract } from "./api.js";
import { showWord } from "./card.js";
import { download, toCsv } from "./csv.js";
import { byId, counted, element, on } from "./dom.js";
import { EXAMPLE } from "./example.js";
import { Filters } from "./filters.js";
import { showDensity, showDomains, showNovel } from "./findings.js";
import { Reader } from "./reader.js";
import { Source } from "./source.js";
import { applyFilters, listWords } from "./words.js";

const PATIENCE_MS = 10_000;
const STILL_WAITING = `Still waiting. A long text takes a while. If yours is short, the service is \
busy or stuck: cancel and try again, or have it restarted.`;

const source = new Source(byId("text"), byId("undo"), markStale);
const filters = new Filters(refresh);
const reader = new Reader(byId("reader"), () => showWord(reader.chosen, result, selection));
let service; // its models, limits and token fields
let pending; // the work under way
let result; // the request on show, its words, and its model
let selection; // what the filters leave of it

/** Do work that needs the service, in place of any under way. It returns the status to show. */
async function attempt(work) {
  pending?.abort();
  const { signal } = (pending = new AbortController());
  const options = { key: byId("key").value.trim(), signal };
  const timer = setTimeout(() => signal.aborted || showStatus(STILL_WAITING, true), PATIENCE_MS);
  byId("error").hidden = true;
  showStatus("Reading…", true);
  try {
    await connect(options);
    showStatus(await work(options));
  } catch (error) {
    if (!signal.aborted) showError(error);
  } finally {
    clearTimeout(timer);
  }
}

async function connect(options) {
  if (service) return;
  const described = await describeService(options);
  if (service) return; // another call was quicker, and the user may have chosen a model since
  service = described;
  byId("model").replaceChildren(...service.models.map(({ name }) => new Option(name, name)));
  byId("model").value = service.default;
  byId("model-field").hidden = service.models.length < 2;
}

function readForm() {
  return { ...source.read(), model: byId("model").value, isLinePerSentence: byId("lines").checked };
}

async function analyse(options) {
  const request = readForm();
  const { documents, model, isLinePerSentence } = request;
  if (!hasText(documents)) throw new Error("There is no text yet. Paste some, or open a file.");
  const texts = documents.map(({ text }) => text);
  const fields = { texts, model, line_per_sentence: isLinePerSentence };
  showResult(await detect(fields, service, options), request);
  const where = documents.length > 1 ? ` in ${counted(documents.length, "document")}` : "";
  return `Read ${counted(result.words.length, "word")}${where}.`;
}

/** The text box changes only once the file has proved to have text. */
function openFiles([file, ...others], column) {
  attempt(async (options) => {
    if (others.length) throw new Error("Drop one file at a time. For many, run: metaphorist detect FOLDER");
    const { documents, warnings } = await extract(file, column, service, options).catch((error) => {
      const retry = (choice) => openFiles([file], choice);
      const message = error.status === 422 ? `${file.name}: ${error.message}` : error.message;
      throw Object.assign(error, { message, retry });
    });
    if (!hasText(documents)) throw new Error(`${file.name} has no text. Open another file.`);
    source.open({ name: file.name, documents, warnings });
    return analyse(options);
  });
}

function hasText(documents) {
  return documents.some(({ text }) => text.trim());
}

function showResult(reply, request) {
  const words = listWords(reply, request.documents);
  const model = service.models.find(({ name }) => name === reply.model);
  const hasNovelty = words.some((word) => word.novelty !== null);
  result = { request, words, hasNovelty, model, version: reply.model_version, fields: service.fields };
  byId("version").textContent = `Scored by ${model.name}, version ${result.version}.`;
  byId("direct-legend").hidden = !words.some((word) => word.kind);
  byId("warnings").replaceChildren(...(request.warnings ?? []).map((text) => element("li", "", text)));
  byId("result").hidden = false;
  filters.fit(result);
  reader.show(request.documents, words);
  refresh();
  markStale();
}

function refresh() {
  selection = applyFilters(result.words, filters.read());
  filters.show(selection.filters);
  reader.shade(selection.shaded);
  showWord(reader.chosen, result, selection);
  showDensity(selection);
  showDomains(selection, (domain) => filters.toggle("domain", domain));
  showNovel(selection, result, (word) => reader.choose(word));
}

function markStale() {
  if (!result) return;
  const [now, then] = [readForm(), result.request];
  const isCurrent =
    now.model === then.model &&
    now.isLinePerSentence === then.isLinePerSentence &&
    now.documents.length === then.documents.length &&
    now.documents.every(({ text }, number) => text === then.documents[number].text);
  byId("stale").hidden = isCurrent;
}

function showStatus(status, isBusy = false) {
  byId("status").textContent = status;
  byId("result").ariaBusy = isBusy;
  byId("cancel").hidden = !isBusy;
}

function showError(error) {
  showStatus("");
  const buttons = (error.choices ?? []).map((choice) =>
    Object.assign(element("button", "", choice), { type: "button", onclick: () => error.retry(choice) }),
  );
  byId("error").replaceChildren(element("span", "", error.message), ...buttons);
  byId("error").hidden = false;
  if (error.status === 401) {
    byId("key-field").hidden = false;
    byId("key").focus();
  }
}

function save(words, kind) {
  const { name } = result.request;
  const stem = name ? `${name.replace(/\.[^.]*$/, "")}-` : "";
  download(`${stem}${kind}.csv`, toCsv(words, result, selection));
}

on("form", "submit", (event) => {
  event.preventDefault();
  attempt(analyse);
});
on("text", "keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) attempt(analyse);
});
on("example", "click", () => {
  source.open({ documents: [{ text: EXAMPLE }] });
  attempt(analyse);
});
on("cancel", "click", () => {
  pending.abort();
  showStatus("Cancelled.");
  byId("text").focus();
});
on("open", "click", () => byId("file").click());
on("file", "change", ({ target }) => {
  if (target.files.length) openFiles([...target.files]);
  target.value = ""; // so that the same file can be opened again
});
for (const id of ["model", "lines"]) {
  on(id, "change", () => {
    markStale();
    if (result) attempt(analyse);
  });
}
on("close", "click", () => reader.choose(undefined));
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

connect({ key: "" }).catch(showError);
