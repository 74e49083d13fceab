// Everything the page says, in Chinese and in English.
// The service's own messages, and the names of fields, verdicts and reasons, come from its catalogue.
import catalogue from "./catalogue.js";

const WORDS = {
  otherLanguage: ["English", "中文"],
  one: ["单份申请", "One proposal"],
  file: ["整批核对", "A whole call"],
  model: ["模型 {} · {} 个学科代码", "Model {} · {} codes"],
  close: ["关闭", "Close"],
  working: ["正在处理…", "Working…"],

  key: ["此服务需要 API 密钥", "This service needs an API key"],
  useKey: ["使用密钥", "Use key"],
  unauthorized: ["密钥无效，请重新输入。", "That key was refused. Try another."],
  forbidden: ["这个密钥不能用于本页面，请换一个。", "That key does not open this page. Try another."],
  offline: ["无法连接服务，请稍后再试。", "The service cannot be reached. Try again later."],
  overloaded: ["服务正忙，请稍后再试。", "The service is busy. Try again shortly."],
  noAnswer: ["服务迟迟没有回应，请稍后再试。", "The service did not answer in time. Try again later."],
  failed: ["服务未能处理（{}），请稍后再试，或联系管理员。", "The service failed ({}). Try again, or tell its operator."],
  checkField: ["“{}”的内容无法使用，请检查。", "{} cannot be used as it is. Please check it."],
  unreadable: ["无法读取这个文件：它可能是文件夹，或已被修改、移走。请重新选择。", "This file cannot be opened: it may be a folder, or have changed or moved. Choose it again."],

  examples: ["示例（由模型撰写）", "Model-written examples"],
  optional: ["（可选）", " (optional)"],
  route: ["推荐学科", "Route"],
  clear: ["清空", "Clear"],
  restore: ["恢复刚才的文字", "Bring my text back"],
  waiting: ["粘贴一份申请，或选择一个示例。", "Paste a proposal, or pick an example."],
  edited: ["内容已修改，下面的结果已过时。请再按“推荐学科”。", "The form has changed, so this answer is out of date. Press Route again."],
  earlierModel: ["服务已换用模型 {}，这里是先前的模型 {} 给出的结果。", "The service now uses model {}. This came from the earlier model {}."],
  outOfDate: ["已过时", "Out of date"],

  mayCross: ["可能跨学科", "May span disciplines"],
  mayCrossWhy: ["模型估计有 {} 的可能跨学科，已达到提示标准。各学科分列如下，供您确认。", "The model puts the chance at {}, which is high enough to flag. It gives a path in each discipline, for you to confirm."],
  oneDiscipline: ["归入{}", "Belongs in {}"],
  oneDisciplineWhy: ["未提示跨学科（可能性 {}）。", "Not flagged as spanning disciplines (chance: {})."],
  severalCodes: ["下列 {} 个代码都在“{}”之内。", "All {} codes below lie inside {}."],
  noPath: ["无法判断学科", "No discipline found"],
  outside: ["不像在限定范围之内", "Probably outside the scope given"],
  thin: ["文字太少，仅供参考", "Too little text to be sure"],
  withinChance: ["在限定范围之内的可能为 {}；下列概率都假定它在范围之内。", "The chance that it lies inside the scope is {}. The figures below assume that it does."],
  paths: ["推荐学科", "Disciplines"],
  declared: ["申请代码", "Declared codes"],
  alternatives: ["备选学科", "Alternatives"],
  evidence: ["判断依据", "Evidence"],
  onlyRanked: ["模型未经校准，下列百分数只表示先后次序。", "The model is not calibrated, so the percentages below only rank the codes."],
  priority: ["复核优先级：{}", "Review priority: {}"],
  undeclared: ["未填报的学科", "A discipline that was not declared"],
  undeclaredChance: ["照以往的记录，这类申请约有 {} 还带有另一学科的代码；以上是最可能的一个。", "On past records, about {} of such proposals have a code in another discipline too. This is the likeliest one."],
  notDeclared: ["未填报：{}（{}）", "Not declared: {} ({})"],
  duplicateOf: ["文字几乎相同：{}", "Nearly the same text as: {}"],
  similarity: ["百分数是相似程度：主要看用词，也参考模型对两份文字的判断。", "The percentage is the similarity: mostly of the words, and partly of how the model reads the two texts."],
  noPrecedents: ["没有找到用词相近的历年申请。", "No past proposal shares its words."],
  untitled: ["（无名称）", "(no title)"],
  textTooWeak: ["文字不足以判断", "the text is not enough to judge by"],
  fewExamples: ["模型只见过 {} 份这个代码的申请", "the model saw only {} examples of it"],
  noExamples: ["模型没有见过这个代码的申请", "the model saw no examples of it"],

  // What became of a row
  all: ["全部", "All rows"],
  error: ["有错误", "Error"],
  disagrees: ["代码不符", "Disagrees"],
  needs_review: ["建议人工复核", "Needs review"],
  agrees: ["代码一致", "Agrees"],
  no_code: ["未核对代码", "No code checked"],
  interdisciplinary: ["可能跨学科", "May span disciplines"],

  drop: ["将表格拖到这里，或点击选择文件", "Drop a spreadsheet here, or choose a file"],
  formats: ["Excel、CSV、TSV、JSON、Parquet 或它们的 ZIP；服务不保存文件", "Excel, CSV, TSV, JSON or Parquet, also zipped. The service does not keep the file."],
  queued: ["排队中，等前一个文件完成…", "Waiting for the file before it…"],
  reading: ["正在上传并读取…", "Sending and reading…"],
  progress: ["已处理 {} / {} 行", "{} of {} rows done"],
  silent: ["服务已有一会儿没有回应。可以继续等，也可以取消。", "The service has been silent for a while. You can wait, or cancel."],
  cancel: ["取消", "Cancel"],
  cancelled: ["已取消。", "Cancelled."],
  again: ["重新核对", "Check again"],
  remove: ["移除", "Remove"],
  earlierReport: ["下面仍是上一次的结果。", "Below are the results from before."],
  settle: ["请在下方选定，再按“确认并核对”。", "Choose below, then press “Confirm and check”."],
  pickEncoding: ["请在下方选择字符编码，或把文件另存为 .xlsx。", "Choose its encoding below, or save it as .xlsx."],
  howRead: ["查看或更改各列的读法", "See or change how the columns are read"],
  confirm: ["确认并核对", "Confirm and check"],
  sheet: ["工作表", "Sheet"],
  sheetRows: ["{}（{} 行）", "{} (rows: {})"],
  encoding: ["字符编码", "Encoding"],
  detect: ["自动判断", "Detect"],
  column: ["第 {} 列", "Column {}"],
  readAs: ["“{}”读作", "Read {} as"],
  unread: ["不读取", "Not read"],
  spare: ["摘要为空时使用", "If the abstract is empty"],
  pleaseConfirm: ["请确认", "Please confirm"],
  emptyColumn: ["（空）", "(empty)"],

  download: ["下载结果（.xlsx）", "Download (.xlsx)"],
  columnsRead: ["已读取的列：{}。", "Columns read: {}."],
  columnsLeft: ["未读取：{}。", "Not read: {}."],
  row: ["行", "Row"],
  rowNumber: ["第 {} 行", "Row {}"],
  outcome: ["结果", "Outcome"],
  more: ["显示更多（还有 {} 行）", "Show more ({} left)"],
  noEvidence: ["未能取得判断依据：{}", "The evidence could not be fetched. {}"],

  budget: ["有时间看多少行", "Rows there is time to read"],
  allDesks: ["全部", "All"],
  transferTo: ["建议转至 {}", "proposed transfer to {}"],
  jointWith: ["会同 {}", "jointly with {}"],
  keys: ["先点选一行，或用 Tab 移到一行：↑ ↓ 换行，Enter 查看全文，K 维持申请代码，A 采纳推荐，B 补上未填报的学科，E 输入代码，Delete 撤销。", "Click a row, or Tab to one: ↑ ↓ move, Enter opens it, K keeps the declared codes, A uses the suggested ones, B adds the undeclared discipline, E types codes, Delete undoes."],
  dialogKeys: ["← → 上一行、下一行，E 输入代码，Delete 撤销，Esc 关闭。", "← → go to the row before or after, E types codes, Delete undoes, Esc closes."],
  keep: ["维持原代码", "Keep declared"],
  accept: ["采纳推荐", "Use suggested"],
  addUndeclared: ["补上 {}", "Add {}"],
  typeCodes: ["或输入代码", "or type codes"],
  notACode: ["未记录：{} 不是本模型的代码。", "Not recorded: {} is not a code of this model."],
  undecided: ["未决定", "no decision"],
  decidedCount: ["已决定 {} / {} 行", "{} of {} rows decided"],
  unsaved: ["复核决定尚未下载", "Decisions not yet downloaded"],
  unsavedElsewhere: ["另一张工作表的复核决定尚未下载", "Another sheet's decisions are not yet downloaded"],
  notSaved: ["未能下载，复核决定仍在本页。{}", "Not downloaded; the decisions are still on this page. {}"],
  loseDecisions: ["还有复核决定没有下载，移除后将丢失。确定移除吗？", "Some decisions have not been downloaded, and will be lost. Remove the file?"],
};

// A browser may refuse storage. The choice then lasts until the page is closed.
function withStorage(use) {
  try {
    return use(localStorage);
  } catch {
    return null;
  }
}

let chinese = (withStorage((storage) => storage.getItem("language")) ?? navigator.language).startsWith("zh");

export const language = () => (chinese ? "zh-CN" : "en");

export function switchLanguage() {
  chinese = !chinese;
  withStorage((storage) => storage.setItem("language", language()));
}

const own = (entry) => entry?.[chinese ? "zh" : "en"];
const shown = (value) =>
  Array.isArray(value) ? listOf(value) : typeof value === "number" ? value.toLocaleString("en") : value;

export function say(key, ...values) {
  const words = WORDS[key]?.[chinese ? 0 : 1] ?? own(catalogue.terms[key]) ?? key;
  return words.replaceAll("{}", () => shown(values.shift()));
}

// A message of the service, as a phrase.
export function phrase({ code, params = {} }) {
  const filled = (_, name) => (name === "field" ? say(params[name]) : shown(params[name]));
  return own(catalogue.messages[code]).replace(/\{(\w+)\}/g, filled);
}

// A problem or a note, as a sentence. A code that is not known here is told by its field or its status.
export function tell(problem) {
  const { code, field, status } = problem;
  if (code in WORDS) return say(code);
  if (code === "invalid_input" && field) return say("checkField", say(field));
  if (!(code in catalogue.messages)) return say("failed", `HTTP ${status}`);
  const words = phrase(problem).replace(/^./, (first) => first.toUpperCase());
  return /[.。?？]$/.test(words) ? words : words + (chinese ? "。" : ".");
}

export const listOf = (items) => items.join(chinese ? "、" : ", ");
export const sentences = (items) => items.filter(Boolean).join(chinese ? "" : " ");
export const percent = (share) => (share > 0 && share < 0.005 ? "<1%" : `${Math.round(share * 100)}%`);
