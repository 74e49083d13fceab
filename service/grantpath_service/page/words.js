// Everything the page says, in Chinese and in English.
const WORDS = {
  otherLanguage: ["English", "中文"],
  one: ["单份申请", "One proposal"],
  file: ["整批核对", "A whole call"],
  key: ["此服务需要 API 密钥", "This service needs an API key"],
  useKey: ["使用密钥", "Use key"],
  wrongKey: ["密钥无效，请重新输入。", "That key was refused. Try another."],
  offline: ["无法连接服务，请稍后再试。", "The service cannot be reached. Try again later."],
  busy: ["服务正忙，请稍后再试。", "The service is busy. Try again shortly."],
  refused: ["未能处理：{}", "Refused: {}"],
  noText: ["请至少填写名称、关键词、摘要或研究方向中的一项。", "Fill in a title, keywords, an abstract or a research field."],
  model: ["模型 {} · {} 个学科代码", "Model {} · {} codes"],
  examples: ["示例（由模型撰写）", "Model-written examples"],
  id: ["编号", "Id"],
  title: ["项目名称", "Title"],
  keywords: ["关键词", "Keywords"],
  abstract: ["摘要", "Abstract"],
  research_field: ["研究方向", "Research field"],
  declared_codes: ["申请代码（可选）", "Declared codes (optional)"],
  within: ["限定范围（可选）", "Only within (optional)"],
  route: ["推荐学科", "Route"],
  clear: ["清空", "Clear"],
  close: ["关闭", "Close"],
  waiting: ["粘贴一份申请，或选择一个示例。", "Paste a proposal, or pick an example."],
  working: ["正在处理…", "Working…"],
  interdisciplinary: ["交叉学科", "Interdisciplinary"],
  single: ["单一学科", "One discipline"],
  noPath: ["无法判断学科", "No discipline found"],
  flagChance: ["交叉概率 {}", "Chance of being interdisciplinary: {}"],
  needs_review: ["建议人工复核", "Needs review"],
  passes: ["未见疑点", "No doubts raised"],
  unfamiliar_text: ["模型不熟悉这段文本", "the text is unfamiliar to the model"],
  low_confidence: ["模型把握不足", "the model is unsure"],
  declared_code_disagrees: ["申请代码与内容不符", "a declared code disagrees with the text"],
  paths: ["推荐学科", "Disciplines"],
  declared: ["申请代码", "Declared codes"],
  agrees: ["一致", "Agrees"],
  plausible: ["尚可", "Plausible"],
  disagrees: ["代码不符", "Disagrees"],
  unknown_code: ["未知代码", "Unknown code"],
  partsAt: ["第 {} 级起不同", "parts at level {}"],
  alternatives: ["备选学科", "Alternatives"],
  evidence: ["判断依据", "Evidence"],
  drop: ["将表格拖到这里，或点击选择文件", "Drop a spreadsheet here, or choose a file"],
  formats: ["Excel、CSV、TSV、JSON 或 Parquet；文件不会被保存", "Excel, CSV, TSV, JSON or Parquet. The file is not kept."],
  fileOptions: ["列名或工作表未被识别？", "Other headers, or several sheets?"],
  columnMap: ["每行一条：列名=title、keywords、abstract、declared_codes 或 id", "One a line: header=title, keywords, abstract, declared_codes or id"],
  sheet: ["工作表名称", "Sheet"],
  again: ["重新核对", "Check again"],
  download: ["下载结果（.xlsx）", "Download (.xlsx)"],
  all: ["全部", "All rows"],
  error: ["有错误", "Error"],
  checked: ["已核对 {} 行，存疑的排在最前。", "Checked {} rows. The doubtful ones come first."],
  columnsRead: ["已读取的列：{}。", "Columns read: {}."],
  columnsLeft: ["未读取：{}。", "Not read: {}."],
  row: ["行", "Row"],
  rowNumber: ["第 {} 行", "Row {}"],
  outcome: ["结果", "Outcome"],
  more: ["显示更多（还有 {} 行）", "Show more ({} left)"],
};

let chinese = (localStorage.getItem("language") ?? navigator.language).startsWith("zh");

export const language = () => (chinese ? "zh-CN" : "en");

export function switchLanguage() {
  chinese = !chinese;
  localStorage.setItem("language", language());
}

export const say = (key, ...values) => WORDS[key][chinese ? 0 : 1].replaceAll("{}", () => values.shift());
export const listOf = (items) => items.join(chinese ? "、" : ", ");
export const percent = (share) => (share > 0 && share < 0.005 ? "<1%" : `${Math.round(share * 100)}%`);
