// The files that were dropped. Each has a card, options and results of its own, so none displaces another.
import catalogue from "./catalogue.js";
import { announce, byId, element, fill } from "./dom.js";
import { earlierModelNotice, treeOf } from "./model.js";
import { Choices } from "./picker.js";
import { drawReport } from "./report.js";
import { Problem, problemOf, upload } from "./service.js";
import { say, sentences, tell } from "./words.js";

const calls = new Set();
let turn = Promise.resolve(); // one upload at a time: the service has few places for them

class Call {
  choices = new Choices();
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

  remove() {
    this.running?.abort();
    if (this.report) URL.revokeObjectURL(this.report.download);
    calls.delete(this);
    this.card.remove();
  }

  async check(signal) {
    try {
      this.showProgress({ word: "reading" });
      const onSilence = () => this.showProgress({ ...this.progress, isSilent: true });
      for await (const event of upload(await this.content(), this.choices.query(), signal, onSilence)) {
        if (event.error) throw new Problem(event.error);
        if (event.sheets) this.choices.offer(event);
        if ("done" in event) this.showProgress({ word: "progress", ...event });
        if (event.report) return this.finish(null, await this.completed(event.report));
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

  async completed({ workbook, ...report }) {
    const tree = await treeOf(report.model);
    const bytes = Uint8Array.from(atob(workbook), (character) => character.charCodeAt(0));
    if (this.report) URL.revokeObjectURL(this.report.download);
    return { ...report, tree, download: URL.createObjectURL(new Blob([bytes])) };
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
    const name = this.file.name.replace(/\.\w+$/, "");
    const download = { href: report?.download, download: `${name}-checked.xlsx`, onclick: () => (report.isSaved = true) };
    const actions = running
      ? button("cancel", () => this.cancel())
      : [report && element("a.primary", download, say("download")), button("remove", () => this.remove())];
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
  if ([...calls].some(({ running, report }) => running || (report && !report.isSaved))) event.preventDefault();
});
