from dataclasses import replace

import pytest
from hypothesis import given

from grantpath import InputError
from grantpath.slots import Slots
from grantpath.taxonomy import Node, Taxonomy
from tiny import tree
from trees import QUICK, forests


@QUICK
@given(forests())
def test_paths_run_from_the_top_and_levels_are_slices(nodes):
    taxonomy = Taxonomy(nodes)
    parent_of = {node.code: node.parent for node in nodes}
    assert sorted(taxonomy.codes) == sorted(parent_of)
    for number, path in enumerate(taxonomy.paths):
        codes = [taxonomy.codes[node] for node in path]
        assert [parent_of[code] for code in codes] == [None, *codes[:-1]]
        assert number in range(len(taxonomy))[taxonomy.level_slices[len(path) - 1]]
        assert taxonomy.is_leaf[number] == (codes[-1] not in parent_of.values())
    assert Taxonomy(taxonomy.nodes).codes == taxonomy.codes  # or a bundle's labels would shift on loading


@QUICK
@given(forests())
def test_a_cycle_is_refused_with_its_rows(nodes):
    taxonomy = Taxonomy(nodes)
    top, deepest = (taxonomy.nodes[node] for node in (taxonomy.paths[-1][0], -1))
    with pytest.raises(InputError, match=f"row {top.row}: {top.code} is in a cycle"):
        Taxonomy(replace(node, parent=deepest.code) if node == top else node for node in nodes)


def test_codes_are_found_as_people_type_them():
    taxonomy = Taxonomy([Node("08", "工学"), Node("0812", "计算机", "08"), Node("C01", "微生物学")])
    typed = ["0812", "812", "０８１２", "0812 计算机", "c01", "08129", "0813 其他"]
    assert [taxonomy.find(text) for text in typed] == [2, 2, 2, 2, 1, None, None]


def test_a_path_that_ends_at_an_inner_node_has_its_stop_label():
    taxonomy = tree("A", "B", "A1", "A2")
    assert Slots(taxonomy).targets([[0], [2, 1]]).tolist() == [[1, 0, 0, 0, 1], [1, 1, 1, 0, 0]]
