"""The catalogue, which the code refers to by name."""

import re
from typing import get_args

from grantpath.answers import ReviewReason, Verdict
from grantpath.files.tables.headers import PROPOSALS
from grantpath.messages import catalogue, say, translated
from servers import ROOT


def test_every_code_in_use_is_worded_and_chinese_needs_no_further_parameter():
    messages = catalogue()["messages"]
    sources = [
        path for root in ("model", "service", "cli", "training") for path in (ROOT / root).rglob("*.py")
    ]
    used = {code for path in sources for code in re.findall(r'\bsay\(\s*"(\w+)"', path.read_text("utf-8"))}
    assert len(used) > 50 and used <= messages.keys()
    for entry in messages.values():
        english, chinese = (set(re.findall(r"\{(\w+)\}", entry[language])) for language in ("en", "zh"))
        assert chinese <= english
        assert "--" not in entry["en"] + entry["zh"]  # an option is no remedy on the page


def test_every_field_verdict_and_reason_has_a_name():
    assert {*PROPOSALS.headers, *get_args(Verdict), *get_args(ReviewReason)} <= catalogue()["terms"].keys()


def test_chinese_names_a_field_by_its_label():
    message = say("too_long", field="abstract", limit=50_000)
    assert message.startswith("abstract: it has more than 50,000")
    assert translated(message.code, message.params, "zh").startswith("“摘要”超过了 50,000")
