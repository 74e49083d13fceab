import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from grantpath.near_copies import groups, signatures
from trees import QUICK


def grouped(*texts):
    return groups(signatures([text] for text in texts)).tolist()


def test_small_changes_make_a_copy_and_a_shared_phrase_does_not():
    title = "刑事诉讼中非法证据排除规则研究"
    others = ["民事诉讼中电子证据采信规则研究", "", "", "癌", "癌。", "糖"]
    assert grouped(title, title + "。", *others, f"《{title}》（续）") == [0, 0, 2, 3, 4, 5, 5, 7, 0]
    assert grouped() == []


@QUICK
@given(st.lists(st.integers(0, 9), max_size=30), st.integers(0, 2**31))
def test_every_edited_copy_names_the_first_of_its_kind(kinds, seed):
    rng = np.random.default_rng(seed)
    originals = rng.integers(0x4E00, 0x5600, (10, 200))
    texts = ["".join(map(chr, np.delete(originals[kind], rng.integers(200, size=2)))) for kind in kinds]
    assert grouped(*texts) == [kinds.index(kind) for kind in kinds]
