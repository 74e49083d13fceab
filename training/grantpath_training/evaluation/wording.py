"""Scores in words, in Chinese and English."""

from typing import Literal, NamedTuple

from grantpath.messages import Language
from grantpath_training.evaluation.comparison import Interval
from grantpath_training.evaluation.scores import Score


class Words(NamedTuple):
    zh: str
    en: str

    def __call__(self, language: Language) -> str:
        return self.zh if language == "zh" else self.en


class Measure(NamedTuple):
    name: Words
    meaning: Words
    better: Literal[1, 0, -1]  # higher, neither, or lower


def _measure(zh: str, en: str, zh_meaning: str, en_meaning: str, better: Literal[1, 0, -1] = 1) -> Measure:
    return Measure(Words(zh, en), Words(zh_meaning, en_meaning), better)


MEASURES = {
    "accuracy": _measure(
        "准确率", "Accuracy", "首选代码正确的申请书占比", "Proposals whose first code is a true one"
    ),
    "balanced_accuracy": _measure(
        "均衡准确率",
        "Balanced accuracy",
        "大小代码同等计分的准确率",
        "The same, with small and large codes counting equally",
    ),
    "precision": _measure(
        "精确率", "Precision", "给出的各级代码中正确的占比", "Codes given, at all levels, that are true"
    ),
    "recall": _measure(
        "召回率", "Recall", "真实的各级代码中被给出的占比", "True codes, at all levels, that are given"
    ),
    "f1": _measure("F1", "F1", "精确率与召回率的综合", "Precision and recall in one figure"),
    "macro_precision": _measure(
        "宏平均精确率", "Macro precision", "每个代码同等计分", "Every code counts equally"
    ),
    "macro_recall": _measure("宏平均召回率", "Macro recall", "每个代码同等计分", "Every code counts equally"),
    "macro_f1": _measure("宏平均 F1", "Macro F1", "每个代码同等计分", "Every code counts equally"),
    "nir_f1": _measure(
        "单学科 F1", "Single-discipline F1", "只计单学科申请书", "F1 on proposals in one discipline"
    ),
    "ir_f1": _measure(
        "交叉学科 F1", "Interdisciplinary F1", "只计交叉学科申请书", "F1 on proposals in several disciplines"
    ),
    "drop": _measure(
        "降幅",
        "Drop",
        "交叉学科 F1 比总体 F1 低的比例",
        "The share by which interdisciplinary F1 falls short of F1",
        -1,
    ),
    "flag_rate": _measure(
        "标记率", "Flag rate", "被标记为交叉学科的申请书占比", "Proposals flagged as interdisciplinary", 0
    ),
    "flag_precision": _measure(
        "标记精确率",
        "Flag precision",
        "被标记者中确属交叉学科的占比",
        "Flagged proposals that are interdisciplinary",
    ),
    "flag_recall": _measure(
        "标记召回率",
        "Flag recall",
        "交叉学科申请书中被标记的占比",
        "Interdisciplinary proposals that are flagged",
    ),
    "flag_f1": _measure("标记 F1", "Flag F1", "以上两项的综合", "The two above in one figure"),
    "flag_ap": _measure(
        "标记平均精度",
        "Flag average precision",
        "排序的好坏；随机排序约等于交叉学科的占比",
        "How well the flag ranks; guessing gives about the interdisciplinary share",
    ),
    "undeclared_ap": _measure(
        "漏报提示平均精度",
        "Undeclared: average precision",
        "只告知第一个代码时，按漏报概率排序的好坏",
        "Given only the first code, how well undeclared_probability ranks",
    ),
    "undeclared_named": _measure(
        "漏报学科命中率",
        "Undeclared: rightly named",
        "只告知第一个代码时，交叉学科申请书中另一学科被正确指出的占比",
        "Given only the first code, interdisciplinary proposals whose further discipline is named",
    ),
    "calibration_error": _measure(
        "校准误差",
        "Calibration error",
        "所给概率与实际正确率的平均差距",
        "The mean gap between stated and real chances",
        -1,
    ),
    "passed_share": _measure(
        "免复核占比",
        "Passed without review",
        "未被要求复核的申请书占比",
        "Proposals not marked for review",
        0,
    ),
    "passed_accuracy": _measure(
        "免复核准确率", "Accuracy when passed", "只计免复核的申请书", "Accuracy on those proposals"
    ),
    "head_accuracy": _measure(
        "常见代码准确率",
        "Accuracy on common codes",
        "训练样本最多的三分之一代码",
        "The third of codes with most training examples",
    ),
    "middle_accuracy": _measure(
        "居中代码准确率", "Accuracy on middling codes", "居中的三分之一", "The middle third"
    ),
    "tail_accuracy": _measure(
        "少见代码准确率",
        "Accuracy on rare codes",
        "其余代码，含没有训练样本的",
        "The rest, with codes that had no example",
    ),
}

VERDICTS = {
    "better": Words("更好", "better"),
    "worse": Words("更差", "worse"),
    "higher": Words("更高", "higher"),
    "lower": Words("更低", "lower"),
    "unclear": Words("无明显差别", "no clear difference"),
}


def verdict(name: str, difference: Interval) -> str:
    """A key of VERDICTS. A difference is clear only if its whole interval lies on one side of zero."""
    side = (difference["low"] > 0) - (difference["high"] < 0)
    if not side:
        return "unclear"
    if better := MEASURES[name].better:
        return "better" if side == better else "worse"
    return "higher" if side > 0 else "lower"


def percent(score: Score) -> str:
    return "–" if score is None else f"{score:z.1%}"


def points(difference: float) -> str:
    return f"{100 * difference:+z.1f}"
