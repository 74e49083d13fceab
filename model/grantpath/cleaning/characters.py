"""Characters that look like others, or like nothing: what PDFs, Word and Excel put in a text."""

import re
import unicodedata

from grantpath.cleaning.edits import Edit, substitutions

INVISIBLE = "\xad\u034f\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufe00-\ufe0f\ufeff"
_SPACES = "\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\xa0\u2000-\u200a\u2028\u2029\u202f\u3000\ud800-\udfff"
# Radicals, compatibility ideographs, ligatures, and wide or mathematical letters and digits
_LOOKALIKES = "\u2e80-\u2fdf\uf900-\ufb06０-９Ａ-Ｚａ-ｚ\U0001d400-\U0001d7ff\u2010\u2011"
_ACCENTS = "\u0300-\u034e"
# PDFs give these radicals for the characters that they look like, and Unicode does not normalise them.
_RADICALS = str.maketrans(
    "⺠⻄⻅⻆⻉⻋⻓⻔⻘⻙⻚⻛⻜⻝⻢⻣⻤⻥⻦⻧⻨⻩⻬⻮⻰⻳\u2010",
    "民西见角贝车长门青韦页风飞食马骨鬼鱼鸟卤麦黄齐齿龙龟-",
)
_EXCEL_BREAK = "_x000D_"

_ANY = re.compile(f"[{INVISIBLE}{_SPACES}{_LOOKALIKES}{_ACCENTS}]")
_PLAIN_ASCII = bytes(point for point in range(128) if not _ANY.match(chr(point)))
_ODDITY = re.compile(
    f"\xad[ \r]*\n *|[{INVISIBLE}{_SPACES}{_LOOKALIKES}]|[^{_ACCENTS}][{_ACCENTS}]+|{_EXCEL_BREAK}"
)
_AN_INVISIBLE, _A_SPACE = re.compile(f"[{INVISIBLE}]"), re.compile(f"[{_SPACES}]")


def oddities(text: str) -> list[Edit]:
    is_plain = not (_has_controls(text) if text.isascii() else _ANY.search(text))
    return [] if is_plain and _EXCEL_BREAK not in text else substitutions(_ODDITY, text, _plain)


def visible(text: str) -> str:
    """Without the characters that come along in pasting, and that nobody can see to delete."""
    return text if text.isascii() else _AN_INVISIBLE.sub("", text)


def _has_controls(text: str) -> bool:
    """Several times quicker than a pattern."""
    return bool(text.encode().translate(None, _PLAIN_ASCII))


def _plain(oddity: str) -> str:
    if _AN_INVISIBLE.match(oddity):
        return ""
    if oddity == _EXCEL_BREAK or _A_SPACE.match(oddity):
        return " "
    return unicodedata.normalize("NFKC", oddity).translate(_RADICALS)
