import sys

import pytest

from files.saving import delimited, parquet, xlsx
from grantpath import InputError, Proposal
from grantpath.files.labelled import read_code_map, read_labelled


def ends(labelled, tree):
    return [[tree.codes[end] for end in row] for row in labelled.ends]


def test_true_codes_win_and_only_the_deepest_of_a_path_counts(tree):
    rows = [["id", "title", "codes", "declared_codes"], [7, "菌群", ["0812", "08", "710", "0812"], "01"]]
    labelled = read_labelled(parquet(rows), tree)
    assert labelled.proposals == [
        Proposal(id=7, title="菌群", abstract="", research_field="", declared_codes=["01"])
    ]
    assert ends(labelled, tree) == [["0812", "0710"]]


def test_declared_codes_and_duplicates_are_noted(tree):
    row = ["a", "菌群", "0710", "0812"]
    labelled = read_labelled(xlsx([["编号", "标题", "申请代码1", "申请代码2"], row, [], row]), tree)
    assert ends(labelled, tree) == [["0710", "0812"]] * 2
    notes = "\n".join(labelled.notes)
    assert "declared codes are used" in notes
    assert "are kept: 4 (1 in all)" in notes


def test_every_fault_is_listed_at_once_with_the_spreadsheets_row_numbers(tree):
    rows = [
        ["清单"],
        ["id", "title", "codes"],
        ["a", "SECRET\non two lines", "9999"],
        ["b", "SECRET", "0812;9999"],
        [],
        ["b", "another SECRET", "0812"],
        ["c", "", "0812"],
        ["d", "SECRET", ""],
    ]
    with pytest.raises(InputError) as refusal:
        read_labelled(delimited(rows), tree)
    assert str(refusal.value).split("\n  ")[1:] == [
        "rows 3, 4 (2 rows): unknown code 9999",
        "row 6: duplicate id b, first used in row 4",
        "row 7: at least one of title, keywords, abstract and research_field must hold text",
        "row 8: no code",
    ]


def test_a_code_map_splits_merges_and_reuses_codes(tree):
    code_map = read_code_map(
        xlsx(
            [
                ["旧代码", "新代码"],
                ["0999", "0812"],
                ["0999", 710],
                ["0801", "0710 微生物多样性、分类与系统发育"],
            ]
        )
    )
    assert code_map["0999"] == ["0812", "710"]
    rows = [["title", "codes"], ["split", 999], ["moved", "0801 旧名"], ["kept", "01"]]
    labelled = read_labelled(xlsx(rows), tree, code_map=code_map)
    assert ends(labelled, tree) == [["0812", "0710"], ["0710"], ["01"]]


def test_a_faulty_code_map_is_refused(tree):
    with pytest.raises(InputError, match="row 3: it needs an old code and a new one"):
        read_code_map(delimited([["old", "new"], ["1", "2"], ["3", ""]]))
    with pytest.raises(InputError, match="no rows"):
        read_code_map(b"old,new")
    with pytest.raises(InputError, match="0999 → 0777"):
        read_labelled(delimited([["title", "codes"], ["x", "01"]]), tree, code_map={"0999": ["0777"]})


def test_a_history_holds_each_abstract_once(tree):
    abstract = "肠道菌群" * 1000
    [proposal] = read_labelled(parquet([["abstract", "codes"], [abstract, "0710"]]), tree).proposals
    assert proposal.abstract == abstract
    assert sys.getsizeof(proposal.abstract) < 2.1 * len(abstract)
