// Calls to the server. Each failure is put in the page's own terms, with what to do about it.

// Set by hand, to allow for a voice that is slower than real time.
const TIMEOUT_MS = 30_000, TIMEOUT_PER_CHARACTER_MS = 100;
const BOXES = { input: "The Text box", context: "The Context box" };
const ADVICE = {
  401: "The API key is missing or wrong. Enter it in the API key box, and press Speak.",
  413: "The text is too long for the server, or for a proxy in front of it. Shorten the Text or Context box.",
  429: "The server is busy. Wait a moment, and try again.",
};

// `field` is the part of the request that is to blame, if any is.
export class Failure extends Error {
  constructor(message, field = null) {
    super(message);
    this.field = field;
  }
}

export async function settings(key, signal) {
  const [{ voices }, limits] = await Promise.all(["v1/audio/voices", "preview"].map((path) => call(path, key, signal)));
  return { voices, maxCharacters: limits.max_characters };
}

export function preview(request, maxCharacters, key, signal) {
  if (!request.input.trim()) throw new Failure("The Text box is empty. Type something to speak.", "input");
  for (const [field, box] of Object.entries(BOXES)) {
    const length = [...request[field]].length;
    if (length > maxCharacters) {
      const [has, limit] = [length, maxCharacters].map((number) => number.toLocaleString("en"));
      throw new Failure(`${box} has ${has} characters, and takes ${limit} at most. Shorten it.`, field);
    }
  }
  return call("preview", key, signal, request);
}

async function call(path, key, signal, request) {
  if (/[^ -~]/.test(key)) throw new Failure(ADVICE[401], "key"); // No header can hold it.
  const timeoutMs = TIMEOUT_MS + TIMEOUT_PER_CHARACTER_MS * (request?.input.length ?? 0);
  const timeout = new AbortController();
  const timer = setTimeout(() => timeout.abort(), timeoutMs);
  try {
    const response = await fetch(path, {
      method: request ? "POST" : "GET",
      headers: { "Content-Type": "application/json", ...(key && { Authorization: `Bearer ${key}` }) },
      body: JSON.stringify(request),
      signal: AbortSignal.any([signal, timeout.signal]),
    });
    const body = parsed(await response.text());
    if (response.ok && body) return body;
    throw refusal(response.status, body?.error);
  } catch (error) {
    if (error instanceof Failure || signal.aborted) throw error;
    throw new Failure(
      timeout.signal.aborted
        ? `The server gave no answer in ${Math.round(timeoutMs / 1000)} s. Try again with a shorter text, or restart the server.`
        : "Cannot reach the server. Check that “prosodyfe serve” is running and that you are connected, and try again.",
    );
  } finally {
    clearTimeout(timer);
  }
}

function parsed(text) {
  try {
    return JSON.parse(text);
  } catch {
    return null; // A proxy's own page.
  }
}

function refusal(status, error) {
  if (ADVICE[status]) return new Failure(ADVICE[status], status === 401 ? "key" : null);
  if (!error?.type) {
    return new Failure(
      `A proxy answered in place of the server (HTTP ${status}). Check that “prosodyfe serve” is running behind it, and try again.`,
    );
  }
  const { message, param, code } = error;
  if (code === "string_above_max_length") {
    return new Failure(`${message.replace(param, BOXES[param])}. Shorten it.`, param);
  }
  if (BOXES[param]) return new Failure(`${BOXES[param]} needs a change: ${message}.`, param);
  const sentence = message[0].toUpperCase() + message.slice(1);
  return new Failure(status >= 500 ? `${sentence}. Try again, or choose another voice.` : `${sentence}.`, param);
}
