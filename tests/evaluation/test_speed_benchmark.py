from collections import Counter
from pathlib import Path

from benchmarks.pages import marked, rewrite
from benchmarks.speed.figures import Figure, measured
from benchmarks.speed.synthetic import write_call
from grantpath.files.labelled import read_labelled
from grantpath.files.taxonomies import read_taxonomy

EXAMPLES = Path(__file__).parents[2] / "examples"


def test_a_table_gives_ratios_and_replaces_only_its_own_place(tmp_path):
    figures = [
        Figure("peer", 100, "/s"),
        Figure("echo", 4000, "/s"),
        Figure("ours", 1200, "/s", ["peer", "echo"]),
    ]
    table = measured(figures)
    assert table.splitlines()[-1] == "| ours | 1,200 /s | 12.0 × peer; 0.300 × echo |"
    (page := tmp_path / "page.md").write_text(f"{marked('http', 'old')}\nText\n{marked('files', 'kept')}")
    rewrite(page, "http", table)
    assert page.read_text("utf-8") == f"{marked('http', table)}\nText\n{marked('files', 'kept')}"


def test_the_synthetic_call_is_a_valid_skewed_corpus(tmp_path):
    tree = read_taxonomy(EXAMPLES / "taxonomy.csv")
    write_call(tree, 1500, tmp_path / "call.parquet")
    call = read_labelled(tmp_path / "call.parquet", tree)
    assert len({proposal.texts for proposal in call.proposals}) == 1500
    assert all(all(proposal.texts) for proposal in call.proposals)
    assert 75 < sum(len(tree.disciplines(ends, 1)) == 2 for ends in call.ends) < 135
    sizes = Counter(ends[0] for ends in call.ends).values()
    assert max(sizes) > 5 * min(sizes)
