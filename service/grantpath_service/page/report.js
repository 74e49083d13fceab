// Draws a checked spreadsheet: counts that filter it, its rows, and the download.
import { badge, named } from "./answer.js";
import { element, fill } from "./dom.js";
import { listOf, percent, say } from "./words.js";

const FILTERS = ["all", "error", "disagrees", "unknown_code", "needs_review", "interdisciplinary"];
const ROWS_AT_ONCE = 100;

export function drawReport(report, openRow) {
  const body = element("tbody");
  const more = element("button", { onclick: showMore });
  const filters = FILTERS.map((mark) => {
    const rows = report.rows.filter((row) => mark === "all" || row.marks.includes(mark));
    const count = element("b", {}, rows.length.toLocaleString());
    const button = element(`button.count.${mark}`, { disabled: !rows.length }, count, say(mark));
    button.onclick = () => {
      for (const other of filters) other.ariaPressed = other === button;
      waiting = [...rows];
      fill(body);
      showMore();
    };
    return button;
  });
  let waiting;

  function showMore() {
    body.append(...waiting.splice(0, ROWS_AT_ONCE).map((row) => line(row, openRow)));
    more.hidden = !waiting.length;
    more.textContent = say("more", waiting.length);
  }

  filters[0].click();
  const name = `${report.name.replace(/\.\w+$/, "")}-checked.xlsx`;
  const headings = ["row", "title", "outcome", "declared", "paths"].map((word) => element("th", {}, say(word)));
  return [
    element(
      "div.headline",
      {},
      element("div", {}, element("h2", {}, report.name), element("p.muted", {}, say("checked", report.rows.length))),
      element("a.primary", { href: report.download, download: name }, say("download")),
    ),
    element("div.counts", {}, filters),
    element("p.muted.reading", {}, reading(report)),
    element("table", {}, element("thead", {}, element("tr", {}, headings)), body),
    more,
  ];
}

function reading({ columns, notes }) {
  const headers = (read) => listOf(columns.filter(({ field }) => Boolean(field) === read).map(({ header }) => header));
  return [say("columnsRead", headers(true)), headers(false) && say("columnsLeft", headers(false)), ...notes].join(" ");
}

function line(row, openRow) {
  const { proposal, result, marks, doubt } = row;
  const id = element("small.muted", {}, String(result.id ?? ""));
  const outcome = [badge(doubt ?? "passes"), marks.includes("interdisciplinary") && badge("interdisciplinary")];
  const cell = (word, ...content) => {
    const made = element("td", {}, content);
    made.dataset.heading = say(word); // shown on a phone, where the table's head is not
    return made;
  };
  if (result.error) {
    const cause = element("td.muted", { colSpan: 2 }, result.error.detail);
    return element("tr", {}, cell("row", `${row.row}`), cell("id", id), cell("outcome", outcome), cause);
  }
  const text = proposal.title || proposal.abstract || proposal.keywords?.join("; ") || proposal.research_field;
  const title = element("button.link", { onclick: () => openRow(row) }, [...text].slice(0, 80).join(""));
  const declared = result.declared.map((check) => element(`div.${check.verdict}`, {}, named(check)));
  const paths = result.paths.map((path) =>
    element("div", {}, named(path.levels.at(-1)), " ", element("span.muted", {}, percent(path.probability))),
  );
  const cells = [cell("title", title, id), cell("outcome", outcome), cell("declared", declared), cell("paths", paths)];
  return element("tr", {}, cell("row", `${row.row}`), cells);
}
