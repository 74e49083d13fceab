// What staff decide of a file's rows, and the controls for one row. Each control has a key.
import { named, undeclaredOf } from "./answer.js";
import { element, fill } from "./dom.js";
import { say } from "./words.js";

export class Decisions {
  made = new Map(); // codes by row number; an empty list takes back a decision that the file has
  changes = 0;
  savedChanges = 0;

  constructor(onChange) {
    this.onChange = onChange;
  }

  get isSaved() {
    return this.changes === this.savedChanges;
  }

  of(row) {
    return this.made.get(row.row) ?? row.decided;
  }

  set(row, codes) {
    if (codes.join() === this.of(row).join()) return;
    this.made.set(row.row, codes);
    this.changes += 1;
    this.onChange();
  }

  async form(file, rows) {
    const inOrder = [...rows].sort((a, b) => a.row - b.row);
    const made = inOrder.filter(({ row }) => this.made.has(row)).map((row) => [row.row, this.of(row).join("; ")]);
    const answers = new Blob(inOrder.map(({ result }) => `${JSON.stringify(result)}\n`));
    const form = new FormData();
    form.set("file", new Blob([file]));
    form.set("decisions", new Blob([JSON.stringify(Object.fromEntries(made))]));
    form.set("answers", await new Response(answers.stream().pipeThrough(new CompressionStream("gzip"))).blob());
    return form;
  }
}

// Beside a code that disagrees, the undeclared path is the suggestion itself, and not a further one.
export const furtherPath = ({ outcome, result }) => outcome !== "disagrees" && undeclaredOf(result);

// `decide(codes, movesOn)` records a decision. With `offersAll`, every path of the answer has a number.
export function drawDecision(row, { decisions, tree }, decide, offersAll = false) {
  const { declared = [], paths = [], alternatives = [] } = row.result;
  const codesOf = (items) => items.map(({ code }) => code);
  const decided = decisions.of(row);
  const choice = (key, label, codes) => {
    const isChosen = codes.join() === decided.join();
    const button = { type: "button", ariaKeyShortcuts: key, ariaPressed: isChosen, onclick: () => decide(codes, true) };
    return codes.length && element("button.chip", button, element("kbd", { ariaHidden: "true" }, key), label);
  };
  const kept = declared.every(({ verdict }) => verdict !== "unknown_code") ? codesOf(declared) : [];
  const undeclared = kept.length && furtherPath(row);
  const numbered = offersAll ? [...paths, ...alternatives].slice(0, 9) : [];
  const names = element("div.muted", { role: "status" }, decided.map((code) => tree.byCode.get(code)?.name ?? say("unknown_code")).join("; "));
  return element(
    decided.length ? "div.decision.decided" : "div.decision",
    {},
    choice("K", say("keep"), kept),
    choice("A", say("accept"), codesOf(paths)),
    undeclared && choice("B", say("addUndeclared", undeclared.code), [...kept, undeclared.code]),
    numbered.map((path, place) => choice(`${place + 1}`, named(path.levels.at(-1)), [path.code])),
    field(decided, tree, decide, names),
    names,
  );
}

function field(decided, tree, decide, message) {
  const input = element("input", { value: decided.join("; "), placeholder: say("typeCodes"), ariaLabel: say("decided_codes") });
  Object.assign(input, { ariaKeyShortcuts: "E", autocomplete: "off", spellcheck: false });
  input.setAttribute("list", "codes");
  const commit = (movesOn) => {
    const { codes, unknown } = typedCodes(input.value, tree);
    input.ariaInvalid = unknown.length ? true : null;
    if (unknown.length) return fill(message, element("span.refused", {}, say("notACode", unknown)));
    input.onblur = null; // it is about to be drawn again
    decide(codes, movesOn);
  };
  input.onblur = () => input.value !== decided.join("; ") && commit(false);
  input.onkeydown = (event) => {
    if (event.isComposing || event.keyCode === 229 || !["Enter", "Escape"].includes(event.key)) return;
    event.preventDefault();
    if (event.key === "Enter") return commit(true);
    input.value = decided.join("; ");
    input.ariaInvalid = null;
    input.closest("[tabindex]").focus();
  };
  return input;
}

// Words without a digit may stand beside a code, as its name does.
function typedCodes(text, tree) {
  const plain = (word) => word.normalize("NFKC").trim().toLowerCase();
  const find = (word) => tree.nodes.find(({ code }) => plain(code) === word)?.code;
  const words = plain(text).split(/[;,、]/).flatMap((part) => (find(part.trim()) ? part.trim() : part.split(/\s+/))).filter(Boolean);
  const codes = [...new Set(words.map(find).filter(Boolean))];
  return { codes, unknown: words.filter((word) => !find(word) && (!codes.length || /\d/.test(word))) };
}

// `moves` has the further keys of the place where the controls stand.
export function onKey(event, controls, moves) {
  if (event.ctrlKey || event.metaKey || event.altKey || event.target.matches("input")) return;
  if (event.key === "Enter" && event.target.matches("button")) return;
  // An input method or another alphabet hides the letter, but not the key's place.
  const key = /^[a-z\d]$/i.test(event.key) ? event.key.toUpperCase() : event.code.replace(/^(Key|Digit)/, "");
  const control = [...controls.querySelectorAll("[aria-keyshortcuts]")].find((own) => own.ariaKeyShortcuts === key);
  if (!control && !moves[event.key]) return;
  event.preventDefault();
  if (!control) moves[event.key]();
  else if (control.matches("input")) control.select(), control.focus();
  else if (!event.repeat) control.click();
}
