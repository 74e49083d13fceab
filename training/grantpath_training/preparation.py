"""From the proposals that were read to the rows that the model learns from."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from grantpath.cleaning import clean_fields
from grantpath.errors import InputError
from grantpath.features.tokens import Texts, regroup
from grantpath.files.labelled import Labelled
from grantpath.proposals import FIELDS
from grantpath.slots import Slots
from grantpath.taxonomy import Taxonomy
from grantpath_training.corpus import Corpus
from grantpath_training.recipe import TrainingSettings
from grantpath_training.run import Run
from grantpath_training.splitting import split_off_dev, without_copies_of

_FEWEST_ROWS_OF_A_FIELD = 0.02
_FEWEST_ROWS_OF_A_SOURCE = 200  # in fewer, it may be chance that none has a second code


class Prepared(NamedTuple):
    train: Corpus
    dev: Corpus
    read_as: list[int]  # the field that each field is read as


def prepare_rows(
    taxonomy: Taxonomy, labelled: Labelled, dev: Labelled | None, run: Run[TrainingSettings]
) -> Prepared:
    settings = run.settings
    flag_level = settings.flag_level or taxonomy.first_branching_level
    if flag_level > taxonomy.depth:
        raise InputError(f"the flag level is {flag_level}, but the taxonomy has {taxonomy.depth} levels")
    train = _cleaned(labelled, Slots(taxonomy), flag_level, run)
    if not len(train) and not settings.starts_from_names:
        raise InputError(
            f"`{settings.recipe}` needs proposals; --recipe hybrid can start from the code list alone"
        )
    if dev is None:
        train, held_out = split_off_dev(train, settings) if len(train) else (train, train)
    else:
        given = _cleaned(dev, train.slots, flag_level, run)
        held_out = without_copies_of(train, given)
        if copies := len(given) - len(held_out):
            run.say(
                f"Left out {copies:,} of {len(given):,} dev proposals that are also in training, or nearly"
            )
    read_as = _read_fields_as(train.texts, settings)
    train, held_out = (
        part.with_texts([regroup(own, read_as) for own in part.texts]) for part in (train, held_out)
    )
    return Prepared(train, held_out, read_as)


def _cleaned(rows: Labelled, slots: Slots, flag_level: int, run: Run[TrainingSettings]) -> Corpus:
    texts: list[Texts] = [clean_fields(proposal.texts) for proposal in rows.proposals]
    if empty := sum(not any(own) for own in texts):
        run.say(f"Left out {empty:,} proposals that hold nothing but placeholders or markup")
    sources = _sources_without_second_codes(rows)
    for source in sources:
        run.say(f"{source} has no second codes, so it says nothing of which proposals are interdisciplinary")
    unknown = frozenset(number for number, origin in enumerate(rows.origins) if origin.source in sources)
    corpus = Corpus(slots, flag_level, texts, rows.ends, list(range(len(texts))), unknown)
    return corpus.take(row for row, own in enumerate(texts) if any(own))


def _sources_without_second_codes(rows: Labelled) -> list[str]:
    """Beside others that have them, such as the years before a form got its second box."""
    sizes = Counter(origin.source for origin in rows.origins)
    with_second = {
        origin.source for origin, ends in zip(rows.origins, rows.ends, strict=False) if len(ends) > 1
    }
    without = [
        name for name, size in sizes.items() if size >= _FEWEST_ROWS_OF_A_SOURCE and name not in with_second
    ]
    return without if with_second else []


def _read_fields_as(proposals: Sequence[Texts], settings: TrainingSettings) -> list[int]:
    """A field that training hardly has is read as the first of these that it does have."""
    title, keywords, abstract, research_field = fields = range(len(FIELDS))
    if settings.flat_text:
        return [abstract for _ in fields]
    rows = Counter(field for texts in proposals for field in fields if texts[field])
    fewest = _FEWEST_ROWS_OF_A_FIELD * len(proposals)
    seen = [field for field in (keywords, title, abstract, research_field) if rows[field] >= fewest]
    return [field if field in seen else seen[0] for field in fields]
