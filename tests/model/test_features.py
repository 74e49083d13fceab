import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from grantpath.encoders.words import WordEncoder, Words
from grantpath.features.lexicon import Lexicon
from grantpath.features.scanning import scan
from grantpath.features.tokens import regroup
from grantpath.segmenting import Segmenter
from trees import QUICK

TEXT = st.text(st.sampled_from("基因量子 ab，s.Ａ1\n😀\0") | st.characters(), max_size=30)


def found(text):
    return [text[start:end] for start, end in scan([text], spans=True).spans.T]


def test_chinese_gives_characters_and_english_words_and_pairs_stop_at_punctuation():
    singles, pairs = ["基", "因", "RNA", "folding"], ["基因", "RNA folding"]
    stems, edges_and_their_marks = ["folding"], ["基", "因", "基", "因"]
    assert found("基因，RNA folding") == singles + pairs + stems + edges_and_their_marks


def test_case_width_plurals_and_spacing_do_not_matter():
    assert scan(["ＤＮＡ  Gels\n基 因，“甲”。"]).keys.tolist() == scan(['dna gel基因,"甲".']).keys.tolist()


def test_the_hashes_of_bundle_format_1_do_not_change():
    assert scan(["基因 folding"]).keys.tolist() == [
        1469680371,
        3116492428,
        694570223,
        3610738141,
        3371827399,
        1244066081,
        1280231924,
        3045712183,
    ]


@QUICK
@given(st.lists(st.tuples(TEXT, TEXT, TEXT, TEXT), min_size=2, max_size=4))
def test_a_proposal_has_the_same_features_in_any_batch(proposals):
    keys = np.unique(scan([*proposals[0], "基因 ab"]).keys)
    lexicon = Lexicon(keys, np.linspace(1, 3, len(keys) + 1, dtype=np.float32))
    together = lexicon.read(proposals).padded()
    for row, proposal in enumerate(proposals):
        for alone, batched in zip(lexicon.read([proposal]).padded(), together, strict=True):
            assert alone[0].tolist() == batched[row, : alone.shape[1]].tolist()
            assert not batched[row, alone.shape[1] :].any()


def test_lookup_agrees_with_a_dictionary():
    rng = np.random.default_rng(0)
    keys = np.unique(rng.integers(0, 2**32, 300_000, dtype=np.uint32))
    asked = np.concatenate([keys[::7], keys[::7] + 1, np.uint32([0, 2**32 - 1])])
    numbers = {key: number for number, key in enumerate(keys.tolist())}
    lexicon = Lexicon(keys, np.ones(len(keys) + 1, np.float32))
    assert lexicon.find(asked).tolist() == [numbers.get(key, len(keys)) for key in asked.tolist()]


def test_an_unseen_field_is_read_as_another():
    assert regroup(("题", "词", "", "方向"), [0, 1, 2, 1]) == ["题", "词; 方向", "", ""]


def test_an_agency_dictionary_keeps_its_terms_whole_and_travels_with_the_bundle():
    lexicon = Lexicon(np.uint32([1]), np.float32([1, 1]))
    saved = WordEncoder(lexicon, Words(["量子点激光"], [3, 0, 0, 0], ["量子点激光"])).files()
    tokens = WordEncoder.load(saved).tokenize([("量子点激光，研究", "", "", "")])
    assert (tokens.ids.tolist(), tokens.weights.tolist()) == ([[1, 0, 0]], [[1, 1, 0]])
    plain = WordEncoder(lexicon, Words(["量子点激光"], [3, 0, 0, 0], []))
    assert plain.tokenize([("量子点激光", "", "", "")]).ids[0, 0] == 0


def test_latin_words_stay_whole_beside_chinese():
    assert Segmenter().words("用SDS-PAGE测得2.5kg，提高12%") == [
        "用",
        "sds-page",
        "测得",
        "2.5kg",
        "提高",
        "12%",
    ]
