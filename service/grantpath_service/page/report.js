// Draws a checked spreadsheet: what was checked, counts that filter it, and its rows.
import { badge, drawAnswer, named, reviewReasons } from "./answer.js";
import { byId, element, fill } from "./dom.js";
import { earlierModelNotice, treeOf } from "./model.js";
import { call, problemOf } from "./service.js";
import { percent, say, sentences, tell } from "./words.js";

const FILTERS = ["all", "error", "disagrees", "unknown_code", "cannot_judge", "needs_review", "interdisciplinary"];
const OF_CODES = ["disagrees", "unknown_code", "cannot_judge"];
const ROWS_AT_ONCE = 100;
let opened; // the row in the dialog

export function drawReport(report, picker) {
  const body = element("tbody");
  const more = element("button", { onclick: showMore });
  const rowsWith = (mark) => report.rows.filter((row) => mark === "all" || row.marks.includes(mark));
  // Where no code was checked, "0 disagree" would be false comfort.
  const wasChecked = rowsWith("checked").length > 0;
  const marks = FILTERS.filter((mark) => wasChecked || !OF_CODES.includes(mark) || rowsWith(mark).length);
  const filters = marks.map((mark) => {
    const rows = rowsWith(mark);
    const count = element("b", {}, rows.length.toLocaleString("en"));
    const button = element(`button.count.${mark}`, { disabled: !rows.length }, count, say(mark));
    button.onclick = () => {
      for (const other of filters) other.ariaPressed = other === button;
      report.filter = mark;
      waiting = [...rows];
      fill(body);
      showMore();
    };
    return button;
  });
  let waiting;

  function showMore() {
    body.append(...waiting.splice(0, ROWS_AT_ONCE).map((row) => line(row, report)));
    more.hidden = !waiting.length;
    more.textContent = say("more", waiting.length);
  }

  filters[marks.indexOf(report.filter ?? "all")].click();
  const headings = ["row", "title", "outcome", "declared", "paths"].map((word) => element("th", {}, say(word)));
  return [
    element(wasChecked ? "div.summary" : "div.summary.notice", {}, report.summary.map((one) => element("p", {}, tell(one)))),
    element("div.counts", {}, filters),
    element("div.reading", {}, element("p.muted", {}, reading(report)), picker),
    element("div.rows", {}, element("table", {}, element("thead", {}, element("tr", {}, headings)), body)),
    more,
  ];
}

function reading({ columns, messages }) {
  const read = columns.filter(({ field }) => field).map(({ header, field }) =>
    header.toLowerCase() === say(field).toLowerCase() ? header : `${header} → ${say(field)}`,
  );
  const unread = columns.filter(({ field }) => !field).map(({ header }) => header);
  return sentences([say("columnsRead", read), unread.length && say("columnsLeft", unread), ...messages.map(tell)]);
}

function line(row, report) {
  const { proposal, result, marks } = row;
  const id = element("small.muted", {}, String(result.id ?? ""));
  const outcome = [badge(row.outcome), marks.includes("interdisciplinary") && badge("interdisciplinary")];
  const cell = (word, ...content) => {
    const made = element("td", {}, content);
    made.dataset.heading = say(word); // shown on a phone, where the table's head is not
    return made;
  };
  if (result.error) {
    const cause = element("td.muted", { colSpan: 2 }, tell(result.error));
    return element("tr", {}, cell("row", `${row.row}`), cell("id", id), cell("outcome", outcome), cause);
  }
  const text = proposal.title || proposal.abstract || proposal.keywords?.join("; ") || proposal.research_field;
  const title = element("button.link", { onclick: () => openRow(row, report) }, [...text].slice(0, 80).join(""));
  const reasons = row.outcome === "needs_review" && element("div.muted", {}, reviewReasons(result));
  const declared = result.declared.map((check) => {
    const verdict = check.verdict !== row.outcome && element("small.muted", {}, " ", say(check.verdict));
    return element(`div.${check.verdict}`, {}, named(check), verdict);
  });
  const paths = result.paths.map((path) =>
    element("div", {}, named(path.levels.at(-1)), " ", element("span.muted", {}, percent(path.probability))),
  );
  const cells = [cell("outcome", outcome, reasons), cell("declared", declared), cell("paths", paths)];
  return element("tr", {}, cell("row", `${row.row}`), cell("title", title, id), cells);
}

// The dialog shows the row's own answer. Evidence is fetched for it, but only the same model's will do.
async function openRow(row, report) {
  const { proposal, result } = (opened = row);
  const show = (paths, notice) =>
    opened === row && fill(byId("row-answer"), notice, drawAnswer(proposal, { ...result, paths }, report.tree));
  show(result.paths);
  fill(byId("row-heading"), say("rowNumber", `${row.row}`), proposal.title && ` · ${proposal.title}`);
  byId("row").showModal();
  try {
    const explained = await call("infer", { ...proposal, explain: true });
    await treeOf(explained.model);
    show(explained.model === report.model ? explained.paths : result.paths, earlierModelNotice(report.model));
  } catch (error) {
    show(result.paths, element("p.notice", {}, say("noEvidence", tell(problemOf(error)))));
  }
}
