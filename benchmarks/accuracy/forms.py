"""The same proposals, saved differently. The forms are made here, by rule."""

import html
import re
from collections.abc import Callable

import numpy as np
from opencc import OpenCC

from benchmarks.accuracy.lab import Lab, percent
from benchmarks.pages import table
from grantpath import Predictor, Proposal


def from_word(text: str) -> str:
    pieces = (html.escape(text[start : start + 17]) for start in range(0, len(text), 17))
    spans = "".join(f'<span style="font-family:宋体;font-size:12.0pt">{piece}</span>' for piece in pieces)
    settings = "<!--[if gte mso 9]><xml><w:View>Normal</w:View></xml><![endif]-->"
    return f"{settings}<p class=MsoNormal>{spans}<o:p></o:p></p>"


def from_pdf(text: str) -> str:
    """Lines of about 38 characters. A word is hyphenated if two letters can stand on each side."""

    def line_end(match: re.Match[str]) -> str:
        around = text[match.end() - 2 : match.end() + 2]
        if re.fullmatch("[a-z]{4}", around):
            return match[0] + "-\n"
        return match[0] if re.fullmatch("[!-~]{2}", around[1:3]) else match[0] + "\n"

    return re.sub(".{38}", line_end, text, flags=re.DOTALL)


FORMS: dict[str, Callable[[str], str]] = {
    "Traditional characters": OpenCC("s2t").convert,
    "The same, with Taiwan's terms": OpenCC("s2twp").convert,
    "`&#NNNN;` for every character": lambda text: "".join(f"&#{ord(character)};" for character in text),
    "`&nbsp;` for spaces": lambda text: "&nbsp;" + text.replace(" ", "&nbsp;"),
    "HTML from Word": from_word,
    "Soft hyphens": lambda text: re.sub(r"(\w{3})(?=\w)", "\\1\xad", text),
    "A PDF's line breaks and hyphens": from_pdf,
}
PLACEHOLDERS = {"csl": "暂无摘要", "nsf": "No abstract available"}


def _first_codes(predictor: Predictor, proposals: list[dict[str, str]]) -> np.ndarray:
    return np.array(
        [(answer.get("paths") or [{}])[0].get("code", "") for answer in predictor.predict_many(proposals)]
    )


def forms(lab: Lab) -> str:
    rows: dict[str, list[object]] = {name: [name] for name in (*FORMS, "A placeholder for the abstract")}
    for starter, placeholder in PLACEHOLDERS.items():
        predictor = Predictor(starter)
        # With every character an entity, a long abstract would be over the limit.
        proposals: list[Proposal] = [
            own for own in lab.rows(starter, "test").proposals if len(own.abstract or "") < 6000
        ]
        texts = [own.abstract or own.title or "" for own in proposals]
        clean = _first_codes(predictor, [{"abstract": text} for text in texts])
        for name, save in FORMS.items():
            same = _first_codes(predictor, [{"abstract": save(text)} for text in texts]) == clean
            rows[name].append(percent(same.mean()))
        titles = [{"title": own.title or text[:25]} for own, text in zip(proposals, texts, strict=True)]
        filled = _first_codes(predictor, [own | {"abstract": placeholder} for own in titles])
        rows["A placeholder for the abstract"].append(
            percent((filled == _first_codes(predictor, titles)).mean())
        )
    return table(["The same first path, in per cent", "`csl`", "`nsf`"], list(rows.values()))


TABLES = [forms]
