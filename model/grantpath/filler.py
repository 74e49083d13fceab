"""The words that any proposal uses, whatever its subject. The lists are model-written."""

import re
from collections.abc import Sequence

GRAMMAR_CHARACTERS = (
    "的了和与及或在对是为中等其并以从之于由将被把向而且也都就这那"
    "该本各某些个们有使所可能要已更最较很如则但即至到时后前下上内"
)

_CHINESE = """
研究 探究 探讨 探索 探析 分析 解析 浅析 浅谈 浅论 试论 初探 刍议 思考 综述 述评 进展 研究进展 考察 阐明 阐述
揭示 介绍 讨论 论述 机制 机理 调控 调节 介导 作用 功能 影响 效应 响应 参与 促进 抑制 诱导 鉴定 关系 过程
途径 路径 规律 因素 特征 特性 特点 变化 分子机制 分子机理 分子基础 分子调控 作用机制 作用机理 调控机制
调控机理 生物学功能 相互作用 方法 方式 理论 技术 应用 问题 对策 策略 模式 体系 现状 趋势 意义 价值 视角 视域
视野 背景 基础 实践 实证 比较 对比 评价 评估 发展 构建 建立 建构 形成 发生 产生 实现 提出 提供 提高 提升
改进 完善 解决 开展 展开 进行 利用 采用 运用 使用 结合 发现 得到 获得 基于 通过 针对 关于 对于 根据 围绕
面向 为例 及其 以及 其中 其他 之间 同时 从而 进而 因此 由于 为了 随着 作为 首先 其次 然后 最后 具有 存在
可以 能够 需要 可能 表明 结果表明 显示 说明 结果 结论 目的 目标 内容 方面 情况 水平 程度 目前 当前 近年来
进一步 关键 重要 主要 相关 有关 若干 不同 一种 一个 一些 一类 一定 新型 有效 显著 明显 深入 初步 基本 综合
分别 以期 有望 旨在 如何 是否 本文 本项目 本课题 本研究 项目 课题 申请 申请人 我们 作者 工作 前期 科学问题
依据 奠定 创新性 分子 因子
"""
_ENGLISH = """
a about across after all also although among an and any are as at be because been before being between both
but by can could do does during each either for from further had has have here how however if in into is it
its many may might more most much must no nor not of on one only or other our over per several should since
so some such than that the their them then there therefore these they this those three through thus to
towards toward two under upon us very via was we well were what when where whether which while who whose why
will with within without would aim aims analysis analyses application applications applied approach
approaches aspect aspects based case characterization characterisation collaborative context develop
developed developing development different effect effects evaluate evaluation examine explore exploring
factor factors findings focus framework fundamental future general goal goals identify impact impacts
implications important improve improved improving including innovative insight insights investigate
investigating investigation issue issues key main major mechanism mechanisms method methods new novel
objective objectives potential problem problems project projects proposal propose proposed provide provides
question questions regulation related research researcher researchers result results role roles significant
specific studies study studying technique techniques topic topics understand understanding use used uses
using various work
"""
FILLER = frozenset([*GRAMMAR_CHARACTERS, *_CHINESE.split(), *_ENGLISH.split()])

IDEOGRAPHS = "\u3400-\u9fff"
LETTER = rf"[^\W_{IDEOGRAPHS}]"
_CHINESE_FILLER = re.compile("|".join(sorted([*_CHINESE.split(), *"的了和与及或之"], key=len, reverse=True)))
_ENGLISH_FILLER = frozenset(_ENGLISH.split())
_TOKEN = re.compile(rf"[{IDEOGRAPHS}]|(?=[^\W\d]){LETTER}{{2,}}")
_CHARACTERS_IN_A_WORD = 1.5


def substance(texts: Sequence[str]) -> float:
    """How much a text says of its subject: its different characters and words, outside filler."""
    tokens = set(_TOKEN.findall(_CHINESE_FILLER.sub(" ", " ".join(texts).lower()))) - _ENGLISH_FILLER
    return sum(1 if len(token) == 1 else _CHARACTERS_IN_A_WORD for token in tokens)
