// Requests to the control API. Paths are relative, so a proxy may serve the page under a prefix.

const READ_PATIENCE_MS = 8_000;
const CHANGE_PATIENCE_MS = 120_000;

export const V1 = "api/muster/v1";

export class ApiError extends Error {
  /** @param {number} status 0 if there was no answer. @param {string} message */
  constructor(status, message) {
    super(message);
    this.status = status;
  }

  get refusesCredential() {
    return this.status === 401 || this.status === 403;
  }
}

/** @param {unknown} error */
export const asApiError = (error) =>
  error instanceof ApiError ? error : new ApiError(0, "the service does not answer");

/**
 * Returns the reply's JSON. Throws ApiError with the service's reason, or whatever `fetch` does.
 * @param {"GET" | "POST"} method @param {string} path @param {string} credential
 * @param {object} [body]
 */
export async function request(method, path, credential, body) {
  const response = await fetch(path, {
    method,
    body: body && JSON.stringify(body),
    headers: { Authorization: `Bearer ${credential}` },
    signal: AbortSignal.timeout(method === "GET" ? READ_PATIENCE_MS : CHANGE_PATIENCE_MS),
  });
  if (!response.ok) throw new ApiError(response.status, (await response.text()).trim());
  return response.json();
}

/** Leaves out what is empty. @param {string} path @param {Record<string, string>} parameters */
export function withQuery(path, parameters) {
  const pairs = Object.entries(parameters)
    .filter(([, value]) => value !== "")
    .map(([name, value]) => `${name}=${encodeURIComponent(value)}`);
  return pairs.length ? `${path}?${pairs.join("&")}` : path;
}
