// Draws a checked spreadsheet: what was checked, what reading it should catch, its filters, and its rows.
import { element, fill } from "./dom.js";
import { say, sentences, tell } from "./words.js";
import { placementOf, Worklist } from "./worklist.js";

const FILTERS = ["all", "error", "disagrees", "unknown_code", "cannot_judge", "needs_review", "interdisciplinary", "undeclared_discipline", "duplicate"];
const OF_CODES = ["disagrees", "unknown_code", "cannot_judge"];
const IF_ANY = ["undeclared_discipline", "duplicate"];

export function drawReport(report, picker) {
  const view = new ReportView(report);
  return [
    element(view.wasChecked ? "div.summary" : "div.summary.notice", {}, report.summary.map((one) => element("p", {}, tell(one)))),
    view.counts,
    element("div.reading", {}, element("p.muted", {}, reading(report)), picker),
    element("div.plan", {}, report.chances && view.budgetField(), view.desks, view.progress, view.estimate),
    view.worklist.draw(),
  ];
}

// The filter, the desk and the budget are kept on the report, so that they outlast a change of language.
class ReportView {
  counts = element("div.counts");
  estimate = element("p.estimate", { role: "status" });
  progress = element("span.progress.muted");

  constructor(report) {
    this.report = report;
    // Where no code was checked, "0 disagree" would be false comfort.
    this.wasChecked = report.rows.some(({ marks }) => marks.includes("checked"));
    report.rows.forEach((row, place) => (row.chance = report.chances?.[place]));
    this.worklist = new Worklist(report, () => this.showProgress());
    this.desks = report.rows[0].placement && this.deskPicker();
    this.chooseRows();
  }

  // A desk sees its own rows, and those that are proposed to it.
  chooseRows() {
    const { report } = this;
    const isAtDesk = (row) => {
      const { desk, transfer, joint } = placementOf(row, report);
      return [desk ?? "", transfer, ...joint].includes(report.desk);
    };
    this.rows = report.desk === undefined ? report.rows : report.rows.filter(isAtDesk);
    const rowsWith = (mark) => this.rows.filter((row) => mark === "all" || row.marks.includes(mark));
    const isOffered = (mark) => rowsWith(mark).length || !(IF_ANY.includes(mark) || (OF_CODES.includes(mark) && !this.wasChecked));
    if (!rowsWith(report.filter).length) report.filter = "all";
    const filters = FILTERS.filter(isOffered).map((mark) => {
      const rows = rowsWith(mark);
      const onclick = () => {
        report.filter = mark;
        for (const other of filters) other.ariaPressed = other === button;
        this.worklist.show(rows);
      };
      const state = { disabled: !rows.length, ariaPressed: mark === report.filter, onclick };
      const button = element(`button.count.${mark}`, state, element("b", {}, rows.length.toLocaleString("en")), say(mark));
      return button;
    });
    fill(this.counts, filters);
    this.worklist.show(rowsWith(report.filter));
    this.showEstimate();
    this.showProgress();
  }

  deskPicker() {
    const { report } = this;
    const names = [...new Set([...report.tree.nodes.map(({ desk }) => desk).filter(Boolean), ""])];
    this.deskOptions = new Map(names.map((name) => [name, element("option", { selected: name === report.desk })]));
    const onchange = ({ target }) => {
      report.desk = names[target.selectedIndex - 1];
      this.chooseRows();
    };
    const select = element("select", { onchange }, element("option", {}, say("allDesks")), [...this.deskOptions.values()]);
    return element("label", {}, element("span", {}, say("desks")), select);
  }

  budgetField() {
    const oninput = ({ target }) => {
      if (!target.validity.valid || !target.value) return;
      this.report.budget = target.valueAsNumber;
      this.showEstimate();
    };
    const input = element("input", { type: "number", min: 1, max: 1e6, value: this.budget, oninput });
    return element("label", {}, element("span", {}, say("budget")), input);
  }

  get budget() {
    return this.report.budget ?? this.report.estimate[0]?.params.rows;
  }

  showEstimate() {
    if (!this.report.tree.calibrated) return; // the top of the page says so
    if (!this.report.chances) return fill(this.estimate, sentences(this.report.estimate.map(tell)));
    const answered = this.rows.filter(({ result }) => !result.error);
    const first = answered.slice(0, this.budget);
    const estimates = Object.entries({ worklist_declared: true, worklist_suggested: false }).map(([code, hasCodes]) => {
      const own = (rows) => rows.filter(({ result }) => result.declared.length > 0 === hasCodes);
      const expected = (rows) => Math.round(own(rows).reduce((sum, { chance }) => sum + chance, 0));
      return own(answered).length && tell({ code, params: { rows: first.length, caught: expected(first), of: expected(answered) } });
    });
    fill(this.estimate, sentences(estimates));
    this.worklist.markEnd(first.at(-1));
  }

  showProgress() {
    const { report, rows } = this;
    fill(this.progress, say("decidedCount", rows.filter((row) => report.decisions.of(row).length).length, rows.length));
    if (!this.deskOptions) return;
    const loads = new Map();
    for (const row of report.rows) {
      const desk = placementOf(row, report).desk ?? "";
      loads.set(desk, (loads.get(desk) ?? 0) + 1);
    }
    for (const [name, option] of this.deskOptions) option.text = say("sheetRows", name || say("no_desk"), loads.get(name) ?? 0);
  }
}

function reading({ columns, messages }) {
  const read = columns.filter(({ field }) => field).map(({ header, field }) =>
    header.toLowerCase() === say(field).toLowerCase() ? header : `${header} → ${say(field)}`,
  );
  const unread = columns.filter(({ field }) => !field).map(({ header }) => header);
  return sentences([say("columnsRead", read), unread.length && say("columnsLeft", unread), ...messages.map(tell)]);
}
