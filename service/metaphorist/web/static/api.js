// Calls to the service, and what to do when one fails. Addresses are relative, so that the service
// may sit under a proxy's prefix.

const RESTART = "If you run it, start it again with “metaphorist serve”; if not, tell whoever does.";
const UNREACHABLE = `The service cannot be reached. Check your connection, and try again. ${RESTART}`;
const UNAVAILABLE = `The service is stopping or has stopped. Try again in a minute. ${RESTART}`;
const CUT_SHORT = "The answer broke off. Try again, or with a shorter text.";
const BUSY = "The service is busy with other texts. Wait a moment, and try again.";
const ADVICE = { 408: CUT_SHORT, 429: BUSY, 502: UNAVAILABLE, 503: UNAVAILABLE, 504: UNAVAILABLE };

export class ServiceError extends Error {
  /** `choices` are a table's columns, where it is not clear which has the text. */
  constructor(message, status, choices = []) {
    super(message);
    Object.assign(this, { status, choices });
  }
}

/** The service's models, its limits, and its table of token fields. */
export async function describeService(options) {
  const [listed, table] = await Promise.all([call("models", options), call("fields.json", options)]);
  const fields = Object.entries(table).map(([name, { label, help, scope }]) => {
    return { name, label, help, isOnlyOnMetaphors: scope.endsWith("metaphor") };
  });
  return { ...listed, fields };
}

// Some fields are given only at or over the threshold, so ask with 0 and filter in the page.
export function detect(fields, { limits }, options) {
  const json = JSON.stringify({ ...fields, threshold: 0, offset_unit: "utf16" });
  const body = new Blob([json], { type: "application/json" });
  checkSize("This text", body, limits.max_body_bytes);
  return call("detect", options, body);
}

/** The documents that the service reads in a file. `column` may name a table's text. */
export async function extract(file, column, { limits }, options) {
  checkSize(file.name, file, limits.max_file_bytes);
  const bytes = await file.arrayBuffer().catch(() => {
    throw new ServiceError(`${file.name} cannot be opened. For a folder, run: metaphorist detect FOLDER`);
  });
  const query = new URLSearchParams({ name: file.name, ...(column && { text_column: column }) });
  return call(`extract?${query}`, options, bytes);
}

function checkSize(name, { size }, limit) {
  if (size <= limit) return;
  throw tooLarge(`${name} has ${sizeOf(size)}, over this service's limit of ${sizeOf(limit)}.`);
}

function tooLarge(cause) {
  const advice = "Send it in parts, or use “metaphorist detect FILE” on the command line.";
  return new ServiceError(`${cause} ${advice}`, 413);
}

function sizeOf(count) {
  const [unit, size] = count < 1e6 ? ["kB", 1e3] : ["MB", 1e6];
  return `${(count / size).toFixed(1)} ${unit}`;
}

async function call(path, { key, signal }, body) {
  if (/[^ -~]/.test(key)) throw new ServiceError("An API key has only ASCII characters.", 401);
  const headers = key ? { Authorization: `Bearer ${key}` } : {};
  const response = await fetch(path, { method: body ? "POST" : "GET", headers, signal, body }).catch(
    () => Promise.reject(new ServiceError(UNREACHABLE)),
  );
  const reply = await response.json().catch(() => null);
  if (response.ok && reply) return reply;
  throw explain(response, reply?.error, key);
}

/** `error` is missing where a proxy answered, or where the connection was cut. */
function explain({ ok, status }, error, key) {
  if (status === 413) return tooLarge("That is too large for this service.");
  let message = ok ? CUT_SHORT : ADVICE[status];
  if (status === 401) message = key ? "That API key is wrong." : "This service needs its API key.";
  if (error?.choices?.length) message = "Which column has the text?";
  if (status < 500) message ??= error?.message;
  const reference = error ? `request ${error.request_id}` : `status ${status}`;
  message ??= `The service failed. Try again; if it fails again, tell whoever runs it (${reference}).`;
  return new ServiceError(message, status, error?.choices);
}
