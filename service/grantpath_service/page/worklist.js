// A checked file's rows, most doubtful first, and the dialog that shows one of them in full.
import { badge, drawAnswer, duplicatesOf, muted, named, priorityOf, reviewReasons } from "./answer.js";
import { drawDecision, furtherPath, onKey } from "./decisions.js";
import { announce, byId, element, fill } from "./dom.js";
import { earlierModelNotice, inFull, treeOf } from "./model.js";
import { call, problemOf } from "./service.js";
import { percent, say, tell } from "./words.js";

const ROWS_AT_ONCE = 100;
const HEADINGS = ["row", "title", "outcome", "declared", "paths", "decided_codes"];
const dialog = byId("row");
let opened; // the row in the dialog

// A decision settles the desk. Until then, a transfer or a joint review is only proposed.
export function placementOf(row, { decisions, tree }) {
  const [desk, ...joint] = decisions.of(row).map((code) => tree.byCode.get(code)?.desk ?? null);
  return desk === undefined ? row.placement : { desk, joint: [...new Set(joint)].filter((own) => own && own !== desk) };
}

export class Worklist {
  body = element("tbody");
  more = element("button", { onclick: () => this.showMore() });

  constructor(report, onDecision) {
    Object.assign(this, { report, onDecision });
  }

  draw() {
    const head = element("thead", {}, element("tr", {}, HEADINGS.map((word) => element("th", {}, say(word)))));
    return [element("p.keys.muted", {}, say("keys")), element("div.rows", {}, element("table.worklist", {}, head, this.body)), this.more];
  }

  show(rows) {
    this.rows = rows;
    fill(this.body);
    this.showMore();
  }

  showMore() {
    const shown = this.body.rows.length;
    this.body.append(...this.rows.slice(shown, shown + ROWS_AT_ONCE).map((row, place) => this.line(row, shown + place)));
    this.more.hidden = this.body.rows.length === this.rows.length;
    this.more.textContent = say("more", this.rows.length - this.body.rows.length);
    this.markEnd(this.lastToRead);
  }

  // A line under the last row that there is time for.
  markEnd(row) {
    this.lastToRead = row;
    for (const line of this.body.rows) line.classList.toggle("last-to-read", this.rows[line.sectionRowIndex] === row);
  }

  goTo(place) {
    if (place < 0 || place >= this.rows.length) return false;
    if (place === this.body.rows.length) this.showMore();
    if (dialog.open) this.open(place);
    else this.body.rows[place].focus();
    return true;
  }

  decide(place, codes, movesOn) {
    const row = this.rows[place];
    this.report.decisions.set(row, codes);
    const line = this.body.rows[place];
    const hadFocus = line.contains(document.activeElement);
    fill(line, this.cells(row, place));
    if (dialog.open) this.showControls(place);
    else if (hadFocus) line.focus();
    announce(`${say("rowNumber", `${row.row}`)}: ${codes.join("; ") || say("undecided")}`);
    this.onDecision();
    if (movesOn) this.goTo(place + 1);
  }

  moves(place, back, forth) {
    const undo = () => this.decide(place, [], false);
    return { [back]: () => this.goTo(place - 1), [forth]: () => this.goTo(place + 1), Delete: undo, Backspace: undo };
  }

  line(row, place) {
    const moves = { ...this.moves(place, "ArrowUp", "ArrowDown"), Enter: () => this.open(place) };
    return element("tr", { tabIndex: 0, onkeydown: (event) => onKey(event, event.currentTarget, moves) }, this.cells(row, place));
  }

  cells(row, place) {
    const { proposal, result, marks } = row;
    const cell = (word, ...content) => {
      const made = element("td", {}, content);
      made.dataset.heading = say(word); // shown on a phone, where the table's head is not
      return made;
    };
    const number = cell("row", `${row.row}`);
    const id = element("small.muted", {}, String(result.id ?? ""));
    const badges = [badge(row.outcome), marks.includes("interdisciplinary") && badge("interdisciplinary")];
    const controls = drawDecision(row, this.report, (codes, movesOn) => this.decide(place, codes, movesOn));
    const decision = cell("decided_codes", controls, row.placement && muted(placed(placementOf(row, this.report))));
    if (result.error) {
      return [number, cell("id", id), cell("outcome", badges), element("td.muted", { colSpan: 2 }, tell(result.error)), decision];
    }
    const text = proposal.title || proposal.abstract || proposal.keywords?.join("; ") || proposal.research_field;
    const title = element("button.link", { onclick: () => this.open(place) }, [...text].slice(0, 80).join(""));
    const facts = [row.outcome === "needs_review" && reviewReasons(result), duplicatesOf(result), priorityOf(result, this.report.tree)];
    const declared = result.declared.map((check) => {
      const verdict = check.verdict !== row.outcome && element("small.muted", {}, " ", say(check.verdict));
      return element(`div.${check.verdict}`, {}, named(check), verdict);
    });
    const path = ({ levels, probability }) => [named(levels.at(-1)), " ", element("span.muted", {}, percent(probability))];
    const undeclared = furtherPath(row);
    const further = undeclared && say("notDeclared", `${undeclared.code} ${undeclared.levels.at(-1).name}`, percent(result.undeclared_probability));
    return [
      number,
      cell("title", title, id),
      cell("outcome", badges, facts.map(muted)),
      cell("declared", declared, muted(further)),
      cell("paths", result.paths.map((own) => element("div", {}, path(own)))),
      decision,
    ];
  }

  showControls(place) {
    const decide = (codes, movesOn) => this.decide(place, codes, movesOn);
    const hadFocus = byId("row-decision").contains(document.activeElement);
    fill(byId("row-decision"), drawDecision(this.rows[place], this.report, decide, true), element("p.keys.muted", {}, say("dialogKeys")));
    if (hadFocus) dialog.focus();
  }

  // The dialog shows the row's own answer. Evidence and precedents are fetched, but only the same model's will do.
  async open(place) {
    const { report } = this;
    const row = (opened = this.rows[place]);
    const { proposal, result } = row;
    const show = (more, notice) =>
      opened === row && fill(byId("row-answer"), notice, drawAnswer(proposal, { ...result, ...more }, report.tree, { showsText: true }));
    fill(byId("row-heading"), say("rowNumber", `${row.row}`), proposal?.title && ` · ${proposal.title}`);
    if (result.error) fill(byId("row-answer"), element("p.problem", {}, tell(result.error)));
    else show();
    this.showControls(place);
    dialog.onkeydown = (event) => onKey(event, byId("row-decision"), this.moves(place, "ArrowLeft", "ArrowRight"));
    // At once, and not in `onclose`, which comes later: the next key must not reach the row that opened it.
    dialog.oncancel = dialog.onsubmit = (event) => {
      event.preventDefault();
      dialog.close();
      this.body.rows[place].focus();
    };
    if (!dialog.open) dialog.showModal();
    dialog.focus();
    dialog.scrollTop = 0;
    if (result.error) return;
    try {
      const { model, paths, similar } = await call("infer", { ...proposal, ...inFull() });
      await treeOf(model);
      show(model === report.model && { paths, similar }, earlierModelNotice(report.model));
    } catch (error) {
      show(null, element("p.notice", {}, say("noEvidence", tell(problemOf(error)))));
    }
  }
}

function placed({ desk, transfer, joint }) {
  const parts = [desk ?? say("no_desk"), transfer && say("transferTo", transfer), joint.length && say("jointWith", joint)];
  return parts.filter(Boolean).join(" · ");
}
