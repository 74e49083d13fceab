"""The interdisciplinary flag and the undeclared discipline, on real second codes."""

import numpy as np

from benchmarks.accuracy.lab import Lab, decimal, first_codes, percent, subset, with_interval
from benchmarks.accuracy.svm import svm_outcomes
from benchmarks.pages import DOCS, table
from grantpath import Predictor
from grantpath.files.labelled import Labelled
from grantpath_training.evaluation.declared import Omissions
from grantpath_training.evaluation.flag_trade import at_flag_rate
from grantpath_training.evaluation.report import fairness_svg
from grantpath_training.evaluation.scores import average_precision, headline

PLOT = DOCS / "images/fairness.svg"
# Model-written, after the cleaning's vocabulary was fixed, and not used in making it.
CLOSING_SENTENCES = {
    "dev": [
        "项目执行期间共发表学术论文14篇，其中SCI收录9篇，申请国家发明专利3项。",
        "依托本项目，1人晋升为副教授，2名博士生顺利通过答辩，另有4名硕士生在读。",
        "申请人所在单位将为本课题提供必要的人力、物力和时间保证。",
        "以上工作按年度计划稳步推进，各项考核指标均已达成，结余资金将用于后续研究。",
        "相关结果曾在全国性年会上作分组报告，并受到与会代表的肯定。",
        "本研究具有重要的理论意义和广阔的应用前景。",
        "课题组与多家兄弟单位建立了稳定的协作关系，每季度召开一次例会。",
        "如有疑问请与联系人联系，有关证明材料见附件。",
    ],
    "test": [
        "四年来，研究团队在国内外刊物上刊出文章二十余篇，出版著作一部，获省级奖励一项。",
        "资助期内有三位青年教师得到锻炼，五名研究生取得学位，其中一人的论文被评为校级优秀。",
        "项目资金实行单独核算，开支均经财务部门审核，未发现挪用现象。",
        "第一年查阅文献并制定方案，第二年开展主体工作，第三年整理结果并撰写结题报告。",
        "负责人应邀赴境外作报告两次，接待来访专家四人次。",
        "本人保证所填内容真实可靠，不存在重复申报的情况。",
        "因疫情影响，部分工作有所推迟，经批准延期半年完成。",
        "所得成果可供有关部门和同行参考，并已通过单位网站向社会公开。",
    ],
}


def _is_interdisciplinary(lab: Lab, corpus: str, rows: Labelled) -> list[bool]:
    return [len(lab.taxonomy(corpus).disciplines(ends, 1)) > 1 for ends in rows.ends]


def _without_psychology(lab: Lab) -> Labelled:
    test, codes = lab.rows("chinaxiv", "test"), lab.taxonomy("chinaxiv").codes
    return subset(
        test,
        [row for row, ends in enumerate(test.ends) if not any(codes[end].startswith("B84") for end in ends)],
    )


def flag(lab: Lab) -> str:
    ukri, chinaxiv, starter = lab.rows("ukri", "test"), lab.rows("chinaxiv", "test"), Predictor("csl")
    first_only = lab.model("ukri", *(first_codes(lab.rows("ukri", part)) for part in ("train", "dev")))
    cases = [
        ("`ukri`", lab.default("ukri"), "ukri", ukri),
        ("`ukri`, trained on first codes only", first_only, "ukri", ukri),
        ("`nsf`", lab.default("nsf"), "nsf", lab.rows("nsf", "test")),
        ("`chinaxiv`", lab.default("chinaxiv"), "chinaxiv", chinaxiv),
        ("`chinaxiv` without psychology", lab.default("chinaxiv"), "chinaxiv", _without_psychology(lab)),
        ("The starter on `chinaxiv`", starter, "chinaxiv", chinaxiv),
        ("The same without psychology", starter, "chinaxiv", _without_psychology(lab)),
    ]
    rows: list[list[object]] = []
    for name, predictor, corpus, test in cases:
        answers, truth = (
            predictor.predict_many(test.proposals),
            np.array(_is_interdisciplinary(lab, corpus, test)),
        )
        flagged = np.array([answer["interdisciplinary"] for answer in answers])
        chances = np.array([answer["interdisciplinary_probability"] for answer in answers])
        shares = [truth.mean(), flagged.mean(), chances.mean(), truth[flagged].mean(), flagged[truth].mean()]
        rows.append([name, truth.sum(), decimal(average_precision(truth, chances)), *map(percent, shares)])
    return table(
        ["", "IR rows", "AP", "True rate", "Flag rate", "Mean probability", "Precision", "Recall"], rows
    )


def fairness(lab: Lab) -> str:
    rows: list[list[object]] = []
    for corpus, rate in (("nsf", 0.06), ("ukri", 0.21)):
        test, svm = lab.rows(corpus, "test"), svm_outcomes(lab, corpus)
        ours = at_flag_rate(lab.default(corpus), test.proposals, test.ends, rate)
        for name, outcomes in (("`fast`", ours), ("SVM", svm(rate))):
            own = headline(outcomes)
            scores = [decimal(own["f1"]), decimal(own["ir_f1"]), percent(own["drop"])]
            rows.append(
                [f"`{corpus}`", name, percent(own["flag_rate"]), *scores, with_interval(outcomes, "flag_ap")]
            )
        if corpus == "nsf" and lab.scored_on == "test":
            PLOT.write_text(
                fairness_svg(ours, "en", beside={"Interdisciplinary, linear SVM": svm(rate)}), "utf-8"
            )
    return table(["Corpus", "Model", "Flag rate", "F1", "IR F1", "Drop", "Flag AP"], rows)


def closing_sentences(lab: Lab) -> str:
    starter, sentences = Predictor("csl"), CLOSING_SENTENCES[lab.scored_on]
    rows: list[list[object]] = []
    for corpus in ("chinaxiv", "csl"):
        proposals = lab.rows(corpus, "test").proposals

        def flag_rate(closing: str, proposals: list = proposals) -> float:
            closed = [
                own.model_copy(update={"abstract": (own.abstract or "") + closing}) for own in proposals
            ]
            return float(np.mean([answer["interdisciplinary"] for answer in starter.predict_many(closed)]))

        rates = list(map(flag_rate, sentences))
        rows.append(
            [
                f"`{corpus}`",
                *map(percent, (flag_rate(""), np.mean(rates), max(rates), flag_rate("".join(sentences)))),
            ]
        )
    return table(
        ["Starter's flag rate", "As it is", "With one sentence: mean", "Worst", "With all eight"], rows
    )


def undeclared(lab: Lab) -> str:
    rows: list[list[object]] = []
    for corpus in ("ukri", "nsf", "chinaxiv"):
        test = lab.rows(corpus, "test")
        found = Omissions.of(lab.default(corpus), test.proposals, test.ends)
        ap, named = found.scores().values()
        shares = [named, found.probability.mean(), found.is_interdisciplinary.mean()]
        rows.append([f"`{corpus}`", decimal(ap), *map(percent, shares)])
    return table(["Corpus", "AP", "Right discipline named", "Mean probability", "True rate"], rows)


TABLES = [flag, closing_sentences, undeclared, fairness]
