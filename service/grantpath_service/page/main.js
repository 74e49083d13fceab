// Holds what is on show, talks to the service, and wires the controls.
import { drawAnswer, flagWord } from "./answer.js";
import { byId, element, fill } from "./dom.js";
import { CHINESE, ENGLISH } from "./examples.js";
import { drawReport } from "./report.js";
import { language, say, switchLanguage } from "./words.js";

const form = byId("proposal");
const upload = byId("upload");
const keyForm = byId("key-form");

// Proposals and the key live only here, so closing the page forgets them.
let key, tree, routed, report, file, problem;
let running, afterKey;

class Problem extends Error {
  constructor(...words) {
    super();
    this.words = words;
  }
}

async function call(path, signal, body) {
  const headers = key ? { Authorization: `Bearer ${key}` } : {};
  const response = await fetch(path, { method: body ? "POST" : "GET", headers, body, signal }).catch(() => {
    throw new Problem("offline");
  });
  if (response.ok) return response.json();
  if (response.status === 401) throw new Problem("wrongKey");
  if (response.status === 429) throw new Problem("busy");
  const { detail } = await response.json().catch(() => ({ detail: `HTTP ${response.status}` }));
  throw new Problem("refused", detail);
}

// Runs one action at a time: a new one cancels the last, so a late answer never stands under newer text.
async function attempt(action) {
  running?.abort();
  const { signal } = (running = new AbortController());
  setProblem();
  setBusy(true);
  try {
    if (!tree) await loadTree(signal);
    await action?.(signal);
  } catch (error) {
    if (signal.aborted) return;
    const words = error.words ?? ["refused", error.message];
    if (words[0] === "wrongKey") askForKey(action);
    if (key || words[0] !== "wrongKey") setProblem(words);
  }
  setBusy(false);
}

function setBusy(busy) {
  document.body.classList.toggle("busy", busy);
  if (busy) fill(byId("status"), say("working"));
  else if (byId("status").textContent === say("working")) fill(byId("status"));
}

function setProblem(words) {
  problem = words;
  fill(byId("problem"), words && say(...words));
  byId("problem").hidden = !words;
  if (words) byId("problem").scrollIntoView({ block: "nearest" });
}

function askForKey(action) {
  afterKey = action;
  keyForm.hidden = false;
  keyForm.key.focus();
}

async function loadTree(signal) {
  tree = await call("taxonomy", signal);
  fill(byId("codes"), tree.nodes.map(({ code, name }) => element("option", { value: code }, name)));
  showTree();
}

const explain = (proposal, signal) => call("infer", signal, JSON.stringify({ ...proposal, explain: true }));

async function route(signal) {
  showAnswer(null);
  const proposal = Object.fromEntries(new FormData(form));
  // Split here, since evidence is located in the keywords as the service joins them.
  proposal.keywords = proposal.keywords.split(/[;；,，、|\t]/).map((word) => word.trim()).filter(Boolean);
  const { title, keywords, abstract, research_field } = proposal;
  if (![title, keywords, abstract, research_field].join("").trim()) throw new Problem("noText");
  showAnswer({ proposal, answer: await explain(proposal, signal) });
  fill(byId("status"), say(flagWord(routed.answer)));
  if (byId("answer").offsetTop > form.offsetTop) byId("answer").focus(); // a narrow screen has it below
}

async function checkFile(signal) {
  if (report) URL.revokeObjectURL(report.download);
  showReport(null);
  const query = new URLSearchParams({ format: "report" });
  for (const pair of upload.columns.value.match(/\S.*/g) ?? []) query.append("column", pair.replace("＝", "="));
  if (upload.sheet.value) query.set("sheet", upload.sheet.value);
  const content = await file.arrayBuffer(); // apart, so that a file that has changed is not taken for an outage
  const { workbook, ...checked } = await call(`infer/file?${query}`, signal, content).catch((error) => {
    if (error.words?.[0] === "refused") upload.querySelector("details").open = true;
    throw error;
  });
  const bytes = Uint8Array.from(atob(workbook), (character) => character.charCodeAt(0));
  showReport({ ...checked, name: file.name, download: URL.createObjectURL(new Blob([bytes])) });
  fill(byId("status"), say("checked", report.rows.length));
  byId("report").focus();
}

function openRow({ row, proposal }) {
  attempt(async (signal) => {
    fill(byId("row-answer"), drawAnswer(proposal, await explain(proposal, signal), tree.flag_level));
    fill(byId("row-heading"), say("rowNumber", row), proposal.title && ` · ${proposal.title}`);
    byId("row").showModal();
  });
}

function showAnswer(shown) {
  routed = shown;
  const waiting = element("p.waiting", {}, say("waiting"));
  fill(byId("answer"), shown ? drawAnswer(shown.proposal, shown.answer, tree.flag_level) : waiting);
}

function showReport(shown) {
  report = shown;
  byId("report").hidden = !shown;
  fill(byId("report"), shown && drawReport(shown, openRow));
}

function showTree() {
  const examples = /\p{Script=Han}/u.test(tree.nodes[0].name) ? CHINESE : ENGLISH;
  const buttons = Object.entries(examples).map(([name, example]) =>
    element("button.chip", { type: "button", onclick: () => tryExample(example) }, name),
  );
  fill(byId("examples"), element("span.muted", {}, say("examples")), buttons);
  fill(byId("model"), say("model", tree.model, tree.nodes.length));
}

function tryExample(example) {
  form.reset();
  for (const [field, text] of Object.entries(example)) form.elements[field].value = text;
  if (!tree.nodes.some(({ code }) => code === example.declared_codes)) form.declared_codes.value = "";
  attempt(route);
}

function showView() {
  const view = location.hash === "#file" ? "file" : "one";
  for (const link of document.querySelectorAll("nav a")) {
    link.ariaCurrent = link.hash === `#${view}` ? "page" : null;
    byId(`${link.hash.slice(1)}-view`).hidden = !link.ariaCurrent;
  }
}

function showAll() {
  document.documentElement.lang = language();
  for (const node of document.querySelectorAll("[data-word]")) fill(node, say(node.dataset.word));
  if (tree) showTree();
  showAnswer(routed);
  showReport(report);
  setProblem(problem);
  showView();
}

function takeFile(chosen) {
  if (!chosen) return;
  file = chosen;
  location.hash = "file";
  attempt(checkFile);
}

function onSubmit(target, action) {
  target.onsubmit = (event) => {
    event.preventDefault();
    action();
  };
}

onSubmit(form, () => attempt(route));
onSubmit(upload, () => (file ? attempt(checkFile) : upload.file.click()));
onSubmit(keyForm, () => {
  key = keyForm.key.value.trim();
  keyForm.reset();
  keyForm.hidden = true;
  attempt(afterKey);
});
form.onreset = () => {
  attempt();
  showAnswer(null);
};
form.onkeydown = (event) => {
  if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
  event.preventDefault();
  form.requestSubmit();
};
upload.file.onchange = () => {
  takeFile(upload.file.files[0]);
  upload.file.value = ""; // so that the same file can be chosen again once it is mended
};
// A file dropped anywhere is taken: the browser would otherwise leave the page to open it.
for (const type of ["dragover", "dragleave", "drop"]) {
  addEventListener(type, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    byId("drop").classList.toggle("over", type === "dragover");
    if (type === "drop") takeFile(event.dataTransfer.files[0]);
  });
}
addEventListener("hashchange", showView);
byId("language").onclick = () => {
  switchLanguage();
  showAll();
};

showAll();
attempt();
