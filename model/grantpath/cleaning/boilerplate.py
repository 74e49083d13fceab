"""Sentences about a project's administration: its papers, students, meetings and money.

They say nothing of its subject, but read as education or management, and weaken all the rest. A sentence
goes if it has a cue and is nearly all in this vocabulary, which is model-written.
"""

import re
from collections.abc import Iterator

from grantpath.cleaning.edits import Edit
from grantpath.filler import FILLER, IDEOGRAPHS

_CHINESE_CUES = """
论文 专著 专利 著作权 研究生 博士 硕士 经费 预算 资助 结题 验收 任务书 计划书 申请人 负责人 课题组 项目组
依托单位 主持 感谢 致谢 学术会议 学术交流 合作交流 执行期 预期目标 按计划 研究计划 研究团队 承诺 利益冲突
伦理审 基金 预期成果 本项目 本课题 研究期限 研究周期
"""
_CHINESE_WORDS = """
发表 录用 接收 收录 投稿 撰写 出版 刊物 期刊 杂志 文章 著作 核心 权威 高水平 高质量 影响因子 引用 检索 标注
署名 通讯 第一 成果 产出 授权 发明 实用新型 软件 登记 申报 受理 转化 推广 获奖 荣获 奖励 奖项 等奖 科技 进步
省部级 国家级 称号 入选 荣誉 优秀 杰出 培养 培训 指导 毕业 在读 学位 本科 学生 人才 青年 骨干 教师 教授 讲师
研究员 高级 中级 职称 晋升 出站 联合 协助 队伍 梯队 团队 成员 人员 人次 组成 分工 明确 合理 年龄 结构 经验
丰富 扎实 雄厚 长期 从事 多年 积累 具备 拥有 条件 设备 仪器 齐全 完备 先进 实验室 平台 重点 保障 保证 确保
场地 支撑 支持 配套 单位 依托 承担 参加 参与 出席 举办 主办 承办 组织 召开 邀请 特邀 报告 口头 大会 会议
研讨 讲座 学术 交流 合作 访问 访学 学者 专家 同行 国内 国外 国际 境外 海外 高校 大学 学院 学校 院所 机构
科研 科学 自然 社会 国家 面上 地区 批准 编号 立项 获批 总额 总计 共计 合计 累计 万元 直接 间接 费用 支出
开支 结余 剩余 拨款 到位 下达 投入 材料费 劳务 差旅 测试 购置 财务 审计 决算 报销 专款 专用 账目 管理 规定
办法 制度 规范 规章 严格 遵守 遵循 按照 依照 符合 要求 违规 合规 真实 属实 诚信 不端 声明 计划 任务 指标
考核 进度 安排 阶段 年度 中期 期间 期限 周期 执行 实施 启动 推进 完成 达到 超额 圆满 顺利 如期 按期 按时
预期 预计 预定 既定 原定 全部 全面 各项 所有 总体 整体 良好 取得 调整 变更 延期 后续 继续 检查 总结 汇报
提交 报送 归档 材料 资料 整理 数据 文献 调研 收集 准备 填写 评审 审核 审查 批复 委员会 伦理 意见 建议 宝贵
帮助 衷心 谨此 同意 推荐 定期 不少于 以上 以下 至少 左右 力争 争取 领域 学科 方向 系列 部分 负责 协调 统一
积极 认真 充分 坚实 必要 相应 公开 共享 发布 网站 影响力 关注 认可 好评 今后 未来 此外 另外 已经 正在
"""
_NUMERALS = "一二两三四五六七八九十百千万余多第篇名项次部人位届年月份期"
_SMALL_WORDS = "共计拟获经按均无未不达约为费已任须需应"
_ENGLISH_CUES = """
publish publicat PhD doctoral budget fund grant award conference deliverable milestone acknowledg thank
schedule applicant
"""
_ENGLISH_WORDS = """
publish published publication publications paper papers article articles journal journals peer reviewed
review leading patent patents filed granted submitted accepted present presented presentation presentations
conference conferences workshop workshops meeting meetings attend attended international national
disseminate disseminated dissemination open access phd doctoral postdoctoral graduate graduated masters
master student students trained train supervised thesis theses fellow fellows staff team members principal
investigator applicant applicants host institution university experience experienced expertise track record
facilities budget budgeted funding funded funds fund grant grants award awarded support supported requested
request cost costs travel equipment salary salaries consumables spent expenditure total financial rules
regulations accordance line compliance policy policies terms conditions deliverables milestones schedule
time plan planned completed complete met achieved delivered progress report reports final annual year years
months month period duration end management managed number acknowledge acknowledged acknowledgement
gratefully thank thanks authors reviewers comments council foundation agency reflects statutory mission
deemed worthy merit criteria intellectual broader three four five six seven eight nine ten first second
third least s
"""

_ENGLISH_STEMS = _ENGLISH_CUES.split()
_CUE = re.compile("|".join(_CHINESE_CUES.split()))
_CHINESE_TERMS = {*_CHINESE_CUES.split(), *_CHINESE_WORDS.split(), *_NUMERALS, *_SMALL_WORDS}
_CHINESE_TERMS |= {word for word in FILLER if not word.isascii()}
_CHINESE = re.compile("|".join(sorted(_CHINESE_TERMS, key=lambda term: (-len(term), term))))
_ENGLISH = FILLER | {*_ENGLISH_WORDS.split(), "sci", "ssci", "cssci", "ei"}
_TOKEN = re.compile(rf"[{IDEOGRAPHS}]|[a-z]+")
_SENTENCE_END = re.compile(r"[。！？；;!?\n.](?!(?<=\.)\d)")
_UP_TO_LAST_END = re.compile(f".*(?:{_SENTENCE_END.pattern})", re.DOTALL)
_LONGEST_SENTENCE = 400
_MOST_OTHER = 0.2  # the share of a sentence's tokens that may lie outside the vocabulary


def administration(text: str) -> list[Edit]:
    edits: list[Edit] = []
    end = 0
    for cue in _cues(text):
        if cue < end:
            continue
        earlier = _UP_TO_LAST_END.match(text, max(end, cue - _LONGEST_SENTENCE), cue)
        start = earlier.end() if earlier else end
        end = closing.end() if (closing := _SENTENCE_END.search(text, cue)) else len(text)
        if end - start <= _LONGEST_SENTENCE and _is_administrative(text[start:end].lower()):
            edits.append(Edit(start, end, ""))
    # A text that is nothing else may well be about the management of research.
    return edits if sum(edit.end - edit.start for edit in edits) < len(text.rstrip()) else []


def _cues(text: str) -> list[int]:
    chinese = [] if text.isascii() else [match.start() for match in _CUE.finditer(text)]
    return sorted(
        [*chinese, *(place for cue in _ENGLISH_STEMS if cue in text for place in _places(text, cue))]
    )


def _places(text: str, cue: str) -> Iterator[int]:
    place = text.find(cue)
    while place >= 0:
        yield place
        place = text.find(cue, place + 1)


def _is_administrative(sentence: str) -> bool:
    tokens = _TOKEN.findall(sentence)
    rest = tokens if sentence.isascii() else _TOKEN.findall(_CHINESE.sub(" ", sentence))
    return len(rest) - sum(map(_ENGLISH.__contains__, rest)) <= _MOST_OTHER * len(tokens)
