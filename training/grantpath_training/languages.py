"""Tells a corpus's language, as far as the choice of an encoder needs it."""

import re
from collections.abc import Sequence

from grantpath.filler import FILLER, IDEOGRAPHS

_TOKEN = re.compile(rf"[{IDEOGRAPHS}]|[^\W\d_{IDEOGRAPHS}]+")
_IDEOGRAPH = re.compile(f"[{IDEOGRAPHS}]")
_KANA = re.compile("[\u3040-\u30ff]")
_MOST = 0.8


def is_chinese(texts: Sequence[str]) -> bool:
    """Nearly all of the texts are, whatever English terms they hold."""
    chinese = [text for text in texts if _IDEOGRAPH.search(text) and not _KANA.search(text)]
    return len(chinese) >= _MOST * len(texts)


def is_english(texts: Sequence[str]) -> bool:
    tokens = _TOKEN.findall(" ".join(texts).lower())
    # Words of one letter are common in other languages too.
    common = sum(len(token) > 2 and token in FILLER for token in tokens)
    is_ascii = sum(map(str.isascii, tokens)) >= 0.98 * len(tokens)
    return is_ascii and common >= 0.03 * len(tokens)
