// The files that were dropped. Each has a card, options and results of its own, so none displaces another.
import catalogue from "./catalogue.js";
import { Decisions } from "./decisions.js";
import { announce, byId, element, fill } from "./dom.js";
import { earlierModelNotice, loadTree, tree } from "./model.js";
import { Choices } from "./picker.js";
import { drawReport } from "./report.js";
import { Problem, problemOf, upload, workbookOf } from "./service.js";
import { say, sentences, tell } from "./words.js";

const calls = new Set();
let turn = Promise.resolve(); // one upload at a time: the service has few places for them

class Call {
  choices = new Choices();
  decisions = new Map(); // by the sheet's name; they outlast a new check of the file
  saving = element("span.saving.muted", { ariaLive: "polite" });
  link = element("a.primary", { onclick: (event) => this.download(event) });
  card = element("section.card.call", { tabIndex: -1 });
  status = element("span", { role: "status" });
  bar = element("progress");

  constructor(file) {
    this.file = file;
  }

  start() {
    const { signal } = (this.running = new AbortController());
    this.problem = null;
    this.progress = { word: "queued" };
    this.draw();
    turn = turn.then(() => signal.aborted || this.check(signal));
  }

  cancel() {
    this.running?.abort();
    this.finish({ code: "cancelled" });
  }

  get hasUnsavedDecisions() {
    return [...this.decisions.values()].some(({ isSaved }) => !isSaved);
  }

  remove() {
    if (this.hasUnsavedDecisions && !confirm(say("loseDecisions"))) return;
    this.running?.abort();
    if (this.report) URL.revokeObjectURL(this.report.download);
    calls.delete(this);
    this.card.remove();
  }

  async check(signal) {
    try {
      this.showProgress({ word: "reading" });
      const onSilence = () => this.showProgress({ ...this.progress, isSilent: true });
      const query = this.choices.query();
      for await (const event of upload(await this.content(), query, signal, onSilence)) {
        if (event.error) throw new Problem(event.error);
        if (event.sheets) this.choices.offer(event);
        if ("done" in event) this.showProgress({ word: "progress", ...event });
        if (event.report) return this.finish(null, await this.completed(event.report, query));
      }
      throw new Problem({ code: "offline" });
    } catch (error) {
      if (!signal.aborted) this.finish(problemOf(error));
    }
  }

  // Read once: the columns that are chosen later must fit the same bytes.
  async content() {
    const limit = catalogue.maxUploadMebibytes;
    if (this.file.size > limit * 2 ** 20) throw new Problem({ code: "file_too_large", params: { limit } });
    this.bytes ??= await this.file.arrayBuffer().catch(() => {
      throw new Problem({ code: "unreadable" });
    });
    return this.bytes;
  }

  async completed({ workbook, ...report }, query) {
    await loadTree();
    const sheet = this.choices.sheet.name;
    if (!this.decisions.has(sheet)) this.decisions.set(sheet, new Decisions(() => this.showSaving()));
    const bytes = Uint8Array.from(atob(workbook), (character) => character.charCodeAt(0));
    if (this.report) URL.revokeObjectURL(this.report.download);
    return { ...report, tree, query, decisions: this.decisions.get(sheet), download: URL.createObjectURL(new Blob([bytes])) };
  }

  // The service kept nothing, so decisions go back with the file and with the answers that they were made on.
  async download(event) {
    const { report } = this;
    if (!report.decisions.made.size && !report.budget) return void (report.isSaved = true);
    event.preventDefault();
    if (this.isSaving) return;
    const query = new URLSearchParams(report.query);
    query.set("format", "xlsx");
    if (report.budget) query.set("budget", report.budget);
    const { changes } = report.decisions;
    this.isSaving = true;
    this.showSaving();
    try {
      const href = URL.createObjectURL(await workbookOf(await report.decisions.form(this.bytes, report.rows), query));
      element("a", { href, download: this.savedName }).click();
      setTimeout(() => URL.revokeObjectURL(href), 60_000);
      [report.isSaved, report.decisions.savedChanges, this.isSaving] = [true, changes, false];
      this.showSaving();
    } catch (error) {
      this.isSaving = false;
      fill(this.saving, element("span.problem", {}, say("notSaved", tell(problemOf(error)))));
    }
  }

  get savedName() {
    return `${this.file.name.replace(/(-checked)?\.\w+$/, "")}-checked.xlsx`;
  }

  showSaving() {
    const { decisions, download } = this.report;
    fill(this.link, say("download"));
    // The workbook that came with the report has no decisions, so "Save link as" must not reach it.
    this.link.href = decisions.made.size ? "#file" : download;
    if (decisions.made.size) this.link.removeAttribute("download");
    else this.link.download = this.savedName;
    const word = this.isSaving ? "working" : !decisions.isSaved ? "unsaved" : this.hasUnsavedDecisions && "unsavedElsewhere";
    fill(this.saving, word && say(word));
  }

  finish(problem, report = this.report) {
    const hadFocus = this.card.contains(document.activeElement);
    Object.assign(this, { problem, report, running: null });
    this.draw();
    if (!problem) announce(sentences([this.file.name, ...report.summary.map(tell)]));
    if (hadFocus) this.card.focus({ preventScroll: true });
  }

  showProgress(progress) {
    const { word, done, rows, isSilent } = (this.progress = progress);
    fill(this.status, say(word, done, rows), isSilent && element("p.notice", {}, say("silent")));
    if (rows) this.bar.value = done / rows;
    else this.bar.removeAttribute("value");
  }

  draw() {
    const button = (word, onclick) => element("button", { type: "button", onclick }, say(word));
    const { running, problem, report } = this;
    if (report) this.showSaving();
    const actions = running
      ? button("cancel", () => this.cancel())
      : [report && [this.saving, this.link], button("remove", () => this.remove())];
    const heading = element("div.headline", {}, element("h2", {}, this.file.name), element("div.actions", {}, actions));
    if (running) {
      this.showProgress(this.progress);
      return fill(this.card, heading, element("div.running", {}, this.bar, this.status));
    }
    const picker = this.choices.draw(problem, () => this.start());
    const stale = report && earlierModelNotice(report.model);
    fill(
      this.card,
      heading,
      problem && element(isQuestion(problem) ? "p.notice" : "p.problem", { role: "alert" }, this.explained(problem)),
      stale,
      (stale || mayPass(problem)) && element("div.actions", {}, button("again", () => this.start())),
      problem && picker,
      problem && report && element("p.notice", {}, say("earlierReport")),
      report && drawReport(report, !problem && picker),
    );
  }

  explained(problem) {
    const questions = problem.field === "column" && this.choices.questions();
    const remedy = { column: "settle", sheet: "settle", encoding: "pickEncoding" }[problem.field];
    return sentences([...(questions?.length ? questions : [problem]).map(tell), remedy && say(remedy)]);
  }
}

const isQuestion = ({ code, field }) => code === "cancelled" || ["column", "sheet"].includes(field);
// Whether the same file may do better a second time.
const mayPass = (problem) => problem && ![413, 422].includes(problem.status) && problem.code !== "file_too_large";

export function takeFiles(files) {
  for (const file of files) {
    const call = new Call(file);
    calls.add(call);
    byId("calls").prepend(call.card);
    call.start();
  }
  if (files.length) scrollTo(0, 0);
}

export function showCalls() {
  for (const call of calls) call.draw();
}

// The service keeps nothing, so what is not downloaded goes with the page.
addEventListener("beforeunload", (event) => {
  const isAtRisk = ({ running, report, hasUnsavedDecisions }) => running || hasUnsavedDecisions || (report && !report.isSaved);
  if ([...calls].some(isAtRisk)) event.preventDefault();
});
