// How one file is read: its sheets and columns with a sample of each, and what the user makes of them.
import { element, fill } from "./dom.js";
import { say } from "./words.js";

const FIELDS = ["id", "title", "keywords", "abstract", "research_field", "declared_codes", "decided_codes", "within"];
const LEVELS = ["level1_code", "level2_code", "level3_code", "level4_code"];
const ENCODINGS = { "utf-8": "UTF-8", gb18030: "GBK", cp950: "Big5", "utf-16": "UTF-16", cp932: "Shift-JIS", cp949: "EUC-KR", cp1252: "Windows-1252", cp1251: "Windows-1251" };

export class Choices {
  sheets = [];
  encoding = "";

  // What the service made of the file. Each column's `choice` starts as the service's.
  offer({ sheets, sheet, is_text }) {
    for (const column of sheets.flatMap(({ columns }) => columns)) {
      column.choice = column.is_spare ? "spare" : (column.field ?? "unread");
    }
    // Columns are chosen by their place, so the service's view of the other sheets is now of no use.
    const kept = (fresh) => (fresh.name !== sheet && this.sheets.find(({ name }) => name === fresh.name)) || fresh;
    this.sheets = sheets.map(kept);
    this.sheet = this.sheets.find(({ name }) => name === sheet);
    this.isText = is_text;
  }

  questions() {
    return this.sheet?.questions;
  }

  // Until the user has confirmed anything, the service decides or asks.
  query() {
    const query = new URLSearchParams({ format: "events" });
    if (this.encoding) query.set("encoding", this.encoding);
    if (!this.isConfirmed) return query;
    if (this.sheet.name) query.set("sheet", this.sheet.name);
    for (const { key, choice } of this.sheet.columns) {
      if (choice !== "spare") query.append("column", `${key}=${choice === "unread" ? "" : choice}`);
    }
    return query;
  }

  draw(problem, check) {
    const encoding = (this.isText || problem?.field === "encoding") && this.encodingPicker(check);
    if (!this.sheet || problem?.field === "encoding") return encoding;
    const columns = element("ul.columns");
    const showColumns = () => fill(columns, askedFirst(this.sheet.columns).map(drawColumn));
    showColumns();
    const onsubmit = (event) => {
      event.preventDefault();
      this.isConfirmed = true;
      check();
    };
    const form = element(
      "form.picker",
      { onsubmit },
      this.sheets.length > 1 && this.sheetPicker(showColumns),
      columns,
      element("div.actions", {}, element("button.primary", {}, say("confirm")), encoding),
    );
    const open = ["column", "sheet"].includes(problem?.field);
    return element("details", { open }, element("summary", {}, say("howRead")), form);
  }

  sheetPicker(showColumns) {
    const options = this.sheets.map((sheet) => {
      const onchange = () => {
        this.sheet = sheet;
        showColumns();
      };
      const radio = element("input", { type: "radio", name: "sheet", checked: sheet === this.sheet, onchange });
      return element("label", {}, radio, say("sheetRows", sheet.name, sheet.rows));
    });
    return element("fieldset", {}, element("legend", {}, say("sheet")), options);
  }

  // Another encoding gives other headers, so the file is read afresh.
  encodingPicker(check) {
    const onchange = ({ target }) => {
      Object.assign(this, { encoding: target.value, isConfirmed: false, sheets: [], sheet: null });
      check();
    };
    const names = [["", say("detect")], ...Object.entries(ENCODINGS)];
    const options = names.map(([value, name]) => element("option", { value, selected: value === this.encoding }, name));
    const select = element("select", { onchange, ariaLabel: say("encoding") }, options);
    return element("label.encoding", {}, element("span", {}, say("encoding")), select);
  }
}

const askedFirst = (columns) => [...columns].sort((a, b) => b.is_asked - a.is_asked);

function drawColumn(column) {
  const name = column.header || say("column", column.key.slice(1));
  const choices = new Set(["unread", ...FIELDS, ...LEVELS, column.is_spare ? "spare" : column.choice]);
  const options = [...choices].map((value) => element("option", { value, selected: value === column.choice }, say(value)));
  const onchange = ({ target }) => (column.choice = target.value);
  const samples = column.samples.length ? column.samples : [say("emptyColumn")];
  return element(
    column.is_asked ? "li.asked" : "li",
    {},
    element("b", {}, name, column.is_asked && element("span.badge.needs_review", {}, say("pleaseConfirm"))),
    element("div.samples", {}, samples.map((sample) => element("span", {}, sample))),
    element("select", { onchange, ariaLabel: say("readAs", name) }, options),
  );
}
