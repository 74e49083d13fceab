// The form for one proposal, and its answer.
import { drawAnswer, headlineWords } from "./answer.js";
import { announce, byId, element, fill } from "./dom.js";
import { CHINESE, ENGLISH } from "./examples.js";
import { earlierModelNotice, inFull, tree, treeOf } from "./model.js";
import { call, Problem, problemOf } from "./service.js";
import { say, tell } from "./words.js";

const form = byId("proposal");
const card = byId("answer");
// As the service splits them, since evidence is located in the keywords as it joins them again.
const KEYWORD = /(?:&#?\w+;|[^;；,，、|\r\n\t])+/g;

let routed, problem, running;
let untouched = typed(); // what the page itself last put in the form
const replaced = []; // the user's own text, from before each example or clearing

function typed() {
  return JSON.stringify(Object.fromEntries(new FormData(form)));
}

export function showProposal() {
  const examples = !tree ? {} : /\p{Script=Han}/u.test(tree.nodes[0].name) ? CHINESE : ENGLISH;
  const buttons = Object.entries(examples).map(([name, example]) =>
    element("button.chip", { type: "button", onclick: () => tryExample(example) }, name),
  );
  fill(byId("examples"), tree && element("span.muted", {}, say("examples")), buttons);
  showAnswer();
}

function showAnswer() {
  byId("restore").hidden = !replaced.length;
  card.ariaBusy = Boolean(running);
  const edited = routed && routed.typed !== typed() && element("p.notice", {}, say("edited"));
  const notice = routed && (edited || earlierModelNotice(routed.answer.model));
  card.classList.toggle("stale", Boolean(notice));
  if (problem) fill(card, element("p.problem", { role: "alert" }, tell(problem)));
  else if (routed) fill(card, notice, drawAnswer(routed.proposal, routed.answer, routed.tree, { isStale: Boolean(notice) }));
  else fill(card, element("p.waiting", {}, say(running ? "working" : "waiting")));
  for (const field of form.elements) field.ariaInvalid = field.name && field.name === problem?.field ? true : null;
}

async function route() {
  forget();
  const { signal } = (running = new AbortController());
  showAnswer();
  const sent = typed();
  const proposal = JSON.parse(sent);
  proposal.keywords = (proposal.keywords.match(KEYWORD) ?? []).map((word) => word.trim()).filter(Boolean);
  let result;
  try {
    const { title, keywords, abstract, research_field } = proposal;
    if (![title, keywords, abstract, research_field].join("").trim()) throw new Problem({ code: "no_text" });
    const answer = await call("infer", { ...proposal, ...inFull() }, signal);
    result = [{ typed: sent, proposal, answer, tree: await treeOf(answer.model) }, null];
  } catch (error) {
    result = [null, problemOf(error)];
  }
  if (signal.aborted) return; // a late answer never stands under newer text
  [routed, problem, running] = [...result, null];
  showAnswer();
  if (routed) announce(headlineWords(routed.answer, routed.tree));
  bringIntoView();
}

function bringIntoView() {
  if (card.offsetTop > form.offsetTop) card.focus({ preventScroll: true }); // a narrow screen has it below
  const { top } = card.getBoundingClientRect();
  if (top < 0 || top > innerHeight / 2) card.scrollIntoView({ block: "start" });
}

function forget() {
  running?.abort();
  routed = problem = running = null;
}

function put(fields) {
  forget();
  for (const field of form.elements) if (field.name) field.value = fields[field.name] ?? "";
  showAnswer();
}

function replaceWith(fields) {
  if (typed() !== untouched) replaced.push(JSON.parse(typed()));
  put(fields);
  untouched = typed();
}

function tryExample(example) {
  const isKnown = tree.nodes.some(({ code }) => code === example.declared_codes);
  replaceWith({ ...example, declared_codes: isKnown ? example.declared_codes : "" });
  route();
}

byId("clear").onclick = () => replaceWith({});
byId("restore").onclick = () => {
  const earlier = replaced.pop();
  if (typed() !== untouched) replaced.unshift(JSON.parse(typed()));
  put(earlier);
};
form.oninput = () => routed && showAnswer();
form.onsubmit = (event) => {
  event.preventDefault();
  route();
};
form.onkeydown = (event) => {
  if (event.key !== "Enter") return;
  // This Enter picks a word in an input method. Safari tells so only by the key code.
  const isComposing = event.isComposing || event.keyCode === 229;
  const sends = event.ctrlKey || event.metaKey;
  if (isComposing || sends) event.preventDefault();
  if (!isComposing && sends) form.requestSubmit();
};
