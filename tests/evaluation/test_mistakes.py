from collections import Counter

from grantpath_training.evaluation.mistakes import declare_with_mistakes, is_mistake


def test_the_share_asked_for_is_wrong_and_siblings_and_common_codes_are_favoured(tree):
    rows = [["B1"]] * 1000 + [["A2", "B2"]] * 600 + [["C1"]] * 100
    true = [[tree.index[code] for code in codes] for codes in rows]
    declared = declare_with_mistakes(tree, true, 0.5)
    wrong = [is_mistake(tree, *pair) for pair in zip(declared, true, strict=True)]
    assert sum(wrong) == 850
    assert wrong == [code != ends[0] for code, ends in zip(declared, true, strict=True)]
    drawn = Counter(tree.codes[code] for code in declared[:1000])
    assert drawn["B2"] > 2 * drawn["A2"] > 6 * drawn["C1"] > 0


def test_a_broader_or_narrower_code_is_no_mistake(tree):
    found = {code for code in tree.codes if not is_mistake(tree, tree.index[code], [tree.index["A1"]])}
    assert found == {"A", "A1", "A11", "A12"}
