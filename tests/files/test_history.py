"""Past proposals in several files, under several editions of the codes."""

import csv
import json
import stat

import pytest
from click.testing import CliRunner

from files.saving import GBK, delimited, xlsx
from grantpath import InputError
from grantpath.files.history.code_maps import CodeMap
from grantpath.files.labelled import History
from grantpath.files.tables.sources import Options
from grantpath_cli.main import main


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """0801 meant 0710 until 2020, and 0999 is gone."""
    monkeypatch.chdir(tmp_path)
    (past := tmp_path / "past" / "old").mkdir(parents=True)
    (past / "2019.csv").write_bytes(
        GBK([["序号", "项目名称", "申请代码1"], [1, "菌群", "0801"], [2, "芯片", 999]])
    )
    header = ["序号", "课题名称", "归口"]
    years = {"2020年": [header, [1, "酵母", "0801"]], "2022年": [header, [1, "流体", "0801"]]}
    (past.parent / "later.xlsx").write_bytes(xlsx([["说明"]], **years))
    (past.parent / "tree.csv").write_bytes(delimited([["代码", "名称"], ["0801", "力学"]]))
    (past.parent / "~$later.xlsx").write_bytes(b"\x00lock")
    (past.parent / "通知.pdf").write_bytes(b"%PDF-")
    (tmp_path / "moves.csv").write_bytes(xlsx([["原代码", "新代码"], [801, "0710"], ["0999 旧学科", "0812"]]))
    return tmp_path


@pytest.fixture
def labels(tree, folder):
    def labels(*maps, files=("past",)):
        history = History(tree, Options(), list(map(CodeMap.from_option, maps)))
        labelled = history.read(files)
        history.check()
        pairs = zip(labelled.proposals, labelled.ends, strict=True)
        return {proposal.title: tree.codes[ends[0]] for proposal, ends in pairs}

    return labels


@pytest.mark.parametrize(
    ("maps", "yeast", "fluids"),
    [
        (["moves.csv@-2020"], "0710", "0801"),
        (["moves.csv@2016-2019"], "0801", "0801"),
        (["moves.csv@past/old"], "0801", "0801"),
        (["moves.csv@2019.*", "moves.csv@2020年"], "0710", "0801"),
        (["moves.csv@all"], "0710", "0710"),
    ],
    ids=str,
)
def test_a_map_moves_only_the_rows_that_it_is_given_for(labels, maps, yeast, fluids):
    assert labels(*maps) == {"菌群": "0710", "芯片": "0812", "酵母": yeast, "流体": fluids}


def test_a_column_of_years_decides_within_one_file(labels, folder):
    rows = [
        ["标题", "批准年度", "codes"],
        ["旧", 2020, "0801"],
        ["新", "2021年", "0801"],
        ["无关", "", "0812"],
    ]
    (folder / "2027.csv").write_bytes(delimited(rows))
    assert labels("moves.csv@-2020", files=["2027.csv"]) == {"旧": "0710", "新": "0801", "无关": "0812"}
    (folder / "2027.csv").write_bytes(delimited([*rows, ["不明", "", "0801"]]))
    with pytest.raises(InputError, match="row 5: it has no year"):
        labels("moves.csv@-2020", files=["2027.csv"])


@pytest.mark.parametrize(
    ("maps", "cause"),
    [
        (["moves.csv"], "moves 0801, which is a code of today's taxonomy too"),
        (["moves.csv@-2020", "moves.csv@2019-"], "both apply"),
        (["moves.csv@-2020", "moves.csv@nowhere"], "given for nowhere, but no row"),
        ([], r"2019.csv: these rows cannot be used.*\n  row 3: unknown code 999"),
    ],
    ids=str,
)
def test_what_is_ambiguous_is_refused(labels, maps, cause):
    with pytest.raises(InputError, match=cause):
        labels(*maps)


def test_evaluate_goes_on_without_bad_rows_and_writes_them_down(folder):
    (folder / "past/old/2019.csv").chmod(0o600)
    run = CliRunner().invoke(
        main, ["evaluate", "past", "past/later.xlsx", "--json", "--skip-bad-rows", "past/bad.csv"]
    )
    assert json.loads(run.stdout)["rows"] == 3
    assert "later.xlsx [2022年]: 1." in run.stderr
    assert "tree.csv was not read" in run.stderr and "通知.pdf was not read" in run.stderr
    [bad] = csv.DictReader((folder / "past/bad.csv").read_text(encoding="utf-8-sig").splitlines())
    assert (bad["row"], bad["fault"], bad["项目名称"]) == ("3", "unknown code 999", "芯片")
    assert stat.S_IMODE((folder / "past/bad.csv").stat().st_mode) == 0o600


@pytest.mark.parametrize("option", ["--taxonomy-column", "--column"])
def test_train_shows_the_tree_before_anything_else(folder, option):
    (folder / "list.csv").write_bytes(delimited([["甲", "乙"], ["工学", "08"], ["力学", "0801"]]))
    columns = [option, "乙=code", option, "甲=name"]
    run = CliRunner().invoke(main, ["train", "past", "--taxonomy", "list.csv", "--out", "model", *columns])
    assert run.stderr.startswith("The taxonomy has 2 codes in 2 levels")
    assert (run.exit_code, "unknown code 999" in run.stderr) == (2, True)
