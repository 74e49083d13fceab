// Talks to the service. The key lives only here, so closing the page forgets it.
import { byId, fill } from "./dom.js";
import { say } from "./words.js";

const PATIENCE_MILLISECONDS = 20_000;
const keyForm = byId("key-form");
let key, keyTyped, keyRefusal;

// What went wrong, as the code and parameters that words.js tells.
export class Problem extends Error {
  constructor(problem) {
    super(problem.code);
    this.problem = problem;
  }
}

export const problemOf = (error) => error.problem ?? { code: "offline" };

export function showKeyRefusal() {
  fill(byId("key-refusal"), keyRefusal && say(keyRefusal));
  byId("key-refusal").hidden = !keyRefusal;
}

// Requests that are refused meanwhile all wait for the one key.
function askForKey(code) {
  keyRefusal = key && code;
  showKeyRefusal();
  keyForm.hidden = false;
  keyForm.key.focus();
  keyTyped ??= new Promise((resolve) => {
    keyForm.onsubmit = (event) => {
      event.preventDefault();
      [key, keyTyped, keyRefusal] = [keyForm.key.value.trim(), null, null];
      keyForm.reset();
      keyForm.hidden = true;
      showKeyRefusal();
      resolve();
    };
  });
  return keyTyped;
}

// `signals` gives the signals of one attempt, so that the wait for a key counts against no time limit.
async function request(path, body, signals) {
  const used = key;
  const headers = key ? { Authorization: `Bearer ${key}` } : {};
  const response = await fetch(path, { method: body ? "POST" : "GET", headers, body, signal: AbortSignal.any(signals()) });
  if (response.ok) return response;
  if (response.status === 401 || response.status === 403) {
    if (used === key) await askForKey(response.status === 401 ? "unauthorized" : "forbidden");
    return request(path, body, signals);
  }
  const problem = await response.json().catch(() => ({})); // a proxy's page is no problem object
  throw new Problem({ status: response.status, ...problem });
}

export async function call(path, body, signal) {
  const signals = () => {
    const timer = new AbortController();
    setTimeout(() => timer.abort(new Problem({ code: "noAnswer" })), PATIENCE_MILLISECONDS);
    return signal ? [signal, timer.signal] : [timer.signal];
  };
  return (await request(path, body && JSON.stringify(body), signals)).json();
}

export async function workbookOf(form, query) {
  return (await request(`infer/file?${query}`, form, () => [])).blob();
}

// The events of an upload as they come. `onSilence` is called when there has been none for a while.
export async function* upload(content, query, signal, onSilence) {
  let timer = setTimeout(onSilence, PATIENCE_MILLISECONDS);
  try {
    const response = await request(`infer/file?${query}`, content, () => [signal]);
    const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
    let unfinished = "";
    for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
      clearTimeout(timer);
      timer = setTimeout(onSilence, PATIENCE_MILLISECONDS);
      const lines = chunk.value.split("\n");
      lines[0] = unfinished + lines[0];
      unfinished = lines.pop();
      for (const line of lines) yield JSON.parse(line);
    }
  } finally {
    clearTimeout(timer);
  }
}
