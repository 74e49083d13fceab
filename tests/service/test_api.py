"""The routes, as a caller sees them."""

import re
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

from servers import example_proposals, running_server

PROPOSAL = {
    "id": "2027-0001",
    "title": "刑事诉讼中非法证据排除规则研究",
    "keywords": "刑事诉讼法；非法证据；司法审查",
    "abstract": "考察法院适用非法证据排除规则的判决，分析被告人的举证责任，提出完善立法和司法解释的建议。",
}


def test_a_chinese_abstract_gets_its_path(server):
    answer = server.client.post("/infer", json=PROPOSAL).raise_for_status().json()
    assert answer["id"] == "2027-0001"
    assert [level["code"] for level in answer["paths"][0]["levels"]] == ["03", "0301"]


def test_an_answer_is_the_same_alone_among_others_in_a_batch_and_in_python(server, starter):
    proposals = [*example_proposals()[:40], PROPOSAL | {"explain": True, "declared_codes": ["0301"]}]
    alone = [starter.predict(proposal) for proposal in proposals]
    with ThreadPoolExecutor(16) as pool:
        assert list(pool.map(lambda one: server.client.post("/infer", json=one).json(), proposals)) == alone
    assert server.client.post("/infer/batch", json={"proposals": proposals}).json() == {"results": alone}


def test_a_bad_proposal_fails_in_its_place(server):
    batch = {"proposals": [PROPOSAL, {"id": 7, "title": 1}, "text", PROPOSAL]}
    first, wrong, no_object, last = server.client.post("/infer/batch", json=batch).json()["results"]
    assert first == last
    assert (wrong["id"], wrong["error"]["field"], no_object["error"]["status"]) == (7, "title", 422)
    assert server.client.post("/infer/batch", json={"proposals": []}).json() == {"results": []}


def test_within_keeps_the_answer_in_a_subtree(server):
    answer = server.client.post("/infer", json=PROPOSAL | {"within": ["07"]}).json()
    assert {path["levels"][0]["code"] for path in answer["paths"] + answer["alternatives"]} == {"07"}


def test_the_taxonomy_and_the_card_are_those_of_the_bundle(server, starter):
    nodes = server.client.get("/taxonomy").json()["nodes"]
    assert [node["code"] for node in nodes] == starter.taxonomy.codes
    assert [node["examples"] for node in nodes] == starter.examples
    examples = sum(node["examples"] for node in nodes if node["parent"] == "09")
    assert {"code": "09", "name": "农学", "parent": None, "level": 1, "examples": examples} in nodes
    assert examples > 0
    card = server.client.get("/model").json()
    assert (card["model"], card["device"]) == (starter.model_id, starter.device)
    assert card.keys() >= starter.card.keys()
    assert server.metric("grantpath_model_workers", model=starter.model_id, device=starter.device) == 1
    assert server.metric("grantpath_dev_ir_rate") == starter.dev_ir_rate


def test_the_metrics_tally_the_answers():
    proposals = [
        *example_proposals(),
        *(PROPOSAL | {"declared_codes": codes} for codes in (["0301", "0899"], ["0901"])),
        PROPOSAL | {"within": ["0702"]},
        {"title": "ᚠᚢᚦ ᚨᚱᚲ", "declared_codes": ["0301"]},
        {"title": "的"},
    ]
    tallies = [
        ("predictions_total", {"kind": "IR"}, lambda a: a["interdisciplinary"]),
        ("predictions_total", {"kind": "NIR"}, lambda a: a["paths"] and not a["interdisciplinary"]),
        ("predictions_total", {"kind": "unknown"}, lambda a: not a["paths"]),
        ("disciplines_total", {"code": "08"}, lambda a: any(p["code"][:2] == "08" for p in a["paths"])),
        ("reviews_total", {}, lambda a: a["needs_review"]),
        ("declared_answers_total", {}, lambda a: a["declared"]),
        ("confidence_bucket", {"le": "0.5"}, lambda a: a["paths"] and a["paths"][0]["probability"] <= 0.5),
    ]
    with running_server("--flag-rate", 0.3) as server:
        answers = server.client.post("/infer/batch", json={"proposals": proposals}).json()["results"]
        assert server.metric("grantpath_dev_ir_rate") == pytest.approx(0.3, abs=0.01)
        for name, labels, counts in tallies:
            expected = sum(bool(counts(answer)) for answer in answers)
            assert server.metric(f"grantpath_{name}", **labels) == expected > 0, (name, labels)
        verdicts = Counter(check["verdict"] for answer in answers for check in answer["declared"])
        reasons = Counter(reason for answer in answers for reason in answer["review_reasons"])
        for verdict in ("agrees", "disagrees", "unknown_code", "cannot_judge"):
            assert server.metric("grantpath_verdicts_total", verdict=verdict) == verdicts[verdict] > 0
        assert reasons.keys() >= {"unfamiliar_text", "too_little_text", "outside_scope", "unknown_code"}
        for reason, expected in reasons.items():
            assert server.metric("grantpath_review_reasons_total", reason=reason) == expected


@pytest.mark.parametrize(("sent", "kept"), [("trace-7.a", True), ('a "b"', False), ("x" * 65, False)])
def test_the_request_id_joins_the_answer_to_the_log(server, sent, kept):
    request_id = server.client.get("/model", headers={"x-request-id": sent}).headers["x-request-id"]
    assert (request_id == sent) is kept
    server.client.get("/healthz")  # the line is written after the answer, and before the next request
    [line] = [line for line in server.events("request") if line["request_id"] == request_id]
    assert (line["route"], line["status"]) == ("/model", 200)


def test_the_docs_page_needs_no_other_host(server):
    page = server.client.get("/docs").raise_for_status().text
    files = re.findall(r'(?:src|href)="(.*?)"', page)
    assert len(files) >= 2
    assert "://" not in page
    assert all(server.client.get(file).is_success for file in files)
