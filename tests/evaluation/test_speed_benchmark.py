from collections import Counter
from pathlib import Path

from benchmarks.speed.figures import Figure, Target, record, tables
from benchmarks.speed.synthetic import write_call
from grantpath.files.labelled import read_labelled
from grantpath.files.taxonomies import read_taxonomy

EXAMPLES = Path(__file__).parents[2] / "examples"


def test_tables_judge_figures_against_targets_across_parts(tmp_path):
    paths = [tmp_path / f"{part}.json" for part in ("peer", "ours", "never-run")]
    record([Figure("peer", 100, "/s"), Figure("echo", 1, "/s")], paths[0])
    targets = [
        Target("peer", least=10),
        Target("echo", least=0.5),
        Target(most=2000),
        Target("absent", most=1),
    ]
    record([Figure("echo", 4000, "/s"), Figure("ours", 1200, "/s", targets)], paths[1])
    assert tables(paths).splitlines()[-4:] == [
        "| ours | 1,200 /s | 12.0 × peer | ≥ 10 × | yes |",
        "|  |  | 0.300 × echo | ≥ 0.5 × | **no** |",
        "|  |  |  | ≤ 2,000 /s | yes |",
        "|  |  | not measured: absent |  |  |",
    ]


def test_the_synthetic_call_is_a_valid_skewed_corpus(tmp_path):
    tree = read_taxonomy(EXAMPLES / "taxonomy.csv")
    write_call(tree, 1500, tmp_path / "call.parquet")
    call = read_labelled(tmp_path / "call.parquet", tree)
    assert len({proposal.texts for proposal in call.proposals}) == 1500
    assert all(all(proposal.texts) for proposal in call.proposals)
    assert 75 < sum(len(tree.disciplines(ends, 1)) == 2 for ends in call.ends) < 135
    sizes = Counter(ends[0] for ends in call.ends).values()
    assert max(sizes) > 5 * min(sizes)
