"""Traditional characters to simplified ones, by OpenCC's tables."""

import re
from functools import cache

from opencc import OpenCC

from grantpath.cleaning.edits import Edit, substitutions
from grantpath.filler import IDEOGRAPHS

# With fewer, the text is simplified but for a name or two, and Taiwan's table would spoil its 显著.
_SHARE_OF_TRADITIONAL_TEXT = 0.05
_CHINESE_RUN = re.compile(f"[{IDEOGRAPHS}]+")
# Taiwan's own terms. OpenCC's whole list would also change words that the mainland uses otherwise: 程序.
_TAIWAN_TERMS = re.compile(
    "演算法|资讯|网路|最佳化|讯号|函式|软体(?!动物|机器)|硬体|奈米|感测器|资料库|胺基酸|解析度|雷射|画素"
    "|人工智慧|智慧财产权|频宽|金钥|超音波|程式(?!化)|伺服器|记忆体|爱滋病|引数|型别|矽(?![肺卡线])"
)


@cache
def _converter(tables: str) -> OpenCC:
    return OpenCC(tables)


@cache
def _traditional_character() -> re.Pattern[str]:
    characters = list(map(chr, range(0x3400, 0xA000)))
    converted = _converter("hk2s").convert("\n".join(characters)).split("\n")
    return re.compile(
        f"[{''.join(old for old, new in zip(characters, converted, strict=True) if old != new)}]"
    )


def simplified(text: str) -> list[Edit]:
    if text.isascii() or not _traditional_character().search(text):
        return []
    runs = list(_CHINESE_RUN.finditer(text))
    chinese = "\n".join(run[0] for run in runs)
    converted = _converter("hk2s").convert(chinese)
    is_traditional = sum(map(str.__ne__, chinese, converted)) >= _SHARE_OF_TRADITIONAL_TEXT * len(chinese)
    if is_traditional:
        converted = _converter("hk2s").convert(_converter("tw2s").convert(chinese))
    edits = []
    for run, new in zip(runs, converted.split("\n"), strict=True):
        # A term may change its length, so it is an edit of its own, and the rest keeps its offsets.
        terms = substitutions(_TAIWAN_TERMS, new, _mainland_term) if is_traditional else []
        at, done = run.start(), 0
        for start, end, term in terms if len(new) == len(run[0]) else []:
            edits += [Edit(at + done, at + start, new[done:start]), Edit(at + start, at + end, term)]
            done = end
        edits.append(Edit(at + done, run.end(), new[done:]))
    return edits


@cache
def _mainland_term(term: str) -> str:
    converted: str = _converter("tw2sp").convert(_converter("s2tw").convert(term))
    return converted
