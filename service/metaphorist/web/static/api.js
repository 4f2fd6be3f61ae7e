// Calls to the service. Addresses are relative, so that it may sit under a proxy's prefix.

export class ServiceError extends Error {
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

export async function listModels(options) {
  return (await call("models", undefined, options)).models;
}

// Novelty is given only at or over the threshold, so ask with 0 and filter in the page.
export function detect(fields, options) {
  return call("detect", { ...fields, threshold: 0, offset_unit: "utf16" }, options);
}

async function call(path, body, { key, signal }) {
  if (/[^ -~]/.test(key)) {
    throw new ServiceError("An API key has only ASCII characters.", 401);
  }
  const headers = { "Content-Type": "application/json" };
  if (key) headers.Authorization = `Bearer ${key}`;
  const method = body ? "POST" : "GET";
  const response = await fetch(path, { method, headers, signal, body: JSON.stringify(body) }).catch(
    () => Promise.reject(new ServiceError("The service cannot be reached. Is it running?")),
  );
  const reply = await response.json().catch(() => null);
  if (response.ok && reply) return reply;
  if (response.status === 401) {
    throw new ServiceError(key ? "That API key is wrong." : "This service needs its API key.", 401);
  }
  throw new ServiceError(
    reply?.error?.message ?? `The service's reply (status ${response.status}) cannot be read.`,
    response.status,
  );
}
