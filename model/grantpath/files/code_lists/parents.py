"""Works out the tree from the codes alone, for a list without parents. What is in doubt is refused."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import pairwise

from grantpath.errors import InputError
from grantpath.messages import shortened

Parents = dict[str, str | None]
_REMEDY = "Add the missing codes, or a parent column (empty for the top level)"


def with_zeros(codes: Sequence[str]) -> list[str]:
    """Gives back the leading zeros that Excel dropped, if the codes then fit together: 1, 101, 10, 1001."""
    if not all(re.fullmatch(r"[1-9]\d*", code) for code in codes) or len({len(c) % 2 for c in codes}) < 2:
        return list(codes)
    whole = [code.zfill(len(code) + len(code) % 2) for code in codes]
    known, lengths = set(whole), set(map(len, whole))
    nests = len(lengths) > 1 and all(len(code) == min(lengths) or code[:-2] in known for code in whole)
    is_padded = len(lengths) == 1 and min(lengths) > 2 and any(_padded(whole).values())
    return whole if nests or is_padded else list(codes)


def parents_of(codes: Sequence[str]) -> Parents:
    """`codes` are in the file's order."""
    counted = _counted_stems(codes)

    def shape(code: str) -> str:
        is_counted = re.search(r"[\W_]", code) or code.rstrip("0123456789") in counted
        return re.sub(r"[^\W\d_]", "A", re.sub(r"\d+" if is_counted else r"\d", "9", code))

    parents = by_prefix(codes)
    if not any(parents.values()):
        padded = _padded(codes)
        if 2 * sum(map(bool, padded.values())) >= len(padded):
            _refuse_orphans(padded, lambda code: "0" * ((len(code) - len(code.rstrip("0"))) // _group(codes)))
            return padded
    _refuse_orphans(parents, shape)
    _refuse_strangers(parents, shape)
    return _under_headings(parents)


def by_prefix(codes: Sequence[str]) -> Parents:
    """A code's parent is the longest other code that it starts with."""
    known, counted = set(codes), _counted_stems(codes)
    dotted = not all(map(str.isalnum, codes))

    def ends(code: str) -> list[int]:
        # After a dot or a dash, a level ends only at the next: 1.1 is not above 1.10.
        marks = [end for mark in re.finditer(r"[\W_]+", code) for end in mark.span()]
        first = code[: marks[0]] if marks else code
        stem = first.rstrip("0123456789")
        if first.isdigit() and (marks or (dotted and len(first) < 3)):
            inside = range(0)
        else:
            inside = range(1, len(stem) + 1 if stem in counted else len(first))
        # But two digits may follow two, as in 110.11 and 110.1110.
        return [*inside, *marks, *(range(marks[-1] + 2, len(code) - 1, 2) if marks else ())]

    return {
        code: max((code[:end] for end in ends(code) if end < len(code) and code[:end] in known), default=None)
        for code in codes
    }


def _counted_stems(codes: Sequence[str]) -> set[str]:
    """The stems whose numbers merely count, as PE1, PE2 … PE10 do. In A1, A11, A2, A21 they nest."""
    numbers: defaultdict[str, set[str]] = defaultdict(set)
    for code in codes:
        if found := re.fullmatch(r"([^\W\d_]*)(\d+)", code):
            numbers[found[1]].add(found[2])

    def counts(own: set[str]) -> bool:
        if any(number.startswith("0") for number in own):
            return False
        long = sorted(int(number) for number in own if len(number) > 1)
        goes_on = not long or long[0] == 10 or (long[0] == 11 and "9" in own)
        is_dense = all(later - earlier <= 2 for earlier, later in pairwise(long))
        childless = {number for number in own if len(number) == 1} - {str(number)[0] for number in long}
        return goes_on and is_dense and bool(childless or not long)

    # One list has one habit, which shows only where a stem has numbers of one digit.
    telling = {stem: own for stem, own in numbers.items() if min(map(len, own)) == 1}
    return set(telling) if all(map(counts, telling.values())) else set()


def _group(codes: Sequence[str]) -> int:
    """The digits that a level takes in padded codes: two in 010100, and one in 510."""
    return 2 if any(re.search(r"0[1-9](00)*$", code) for code in codes) else 1


def _padded(codes: Sequence[str]) -> Parents:
    """For codes of one length, whose upper levels end in zeros: 010000, 010100, 010101."""
    known, group = set(codes), _group(codes)

    def parent(code: str) -> str | None:
        cuts = range(len(code) - group, 0, -group) if len(code) > 2 else ()
        above = (code[:cut].ljust(len(code), "0") for cut in cuts if code[cut:].isdigit())
        return next((other for other in above if other != code and other in known), None)

    return {code: parent(code) for code in codes}


def _refuse_orphans(parents: Parents, shape: Callable[[str], str]) -> None:
    """A code without a parent is no discipline if others of its shape have one."""
    inner = {shape(code) for code, parent in parents.items() if parent}
    roots = [code for code, parent in parents.items() if not parent]
    if orphans := [code for code in roots if shape(code) in inner]:
        raise _refusal(orphans, "codes of their form have a parent")


def _refuse_strangers(parents: Parents, shape: Callable[[str], str]) -> None:
    """Nor is one that is as long as the lower levels' codes, and unlike any that heads a branch."""
    heads = {code for code in parents.values() if code and not parents[code]}
    forms, longest = set(map(shape, heads)), max(map(len, heads), default=0)
    roots = [code for code, parent in parents.items() if not parent and not code.isalpha()]
    if strangers := [
        code for code in roots if heads and shape(code) not in forms and len(code) > longest + 1
    ]:
        raise _refusal(strangers, "they are unlike the codes that head a branch")


def _refusal(codes: list[str], why: str) -> InputError:
    shown = ", ".join(shortened(codes, 10))
    return InputError(
        f"the codes do not show the tree: {shown} would be at the top level, though {why}. {_REMEDY}"
    )


def _under_headings(parents: Parents) -> Parents:
    """Letters that stand over runs of numbers, as A does over 110 and 120, are the parents of those."""
    roots = [code for code, parent in parents.items() if not parent]
    letters = [code for code in roots if code.isalpha()]
    if not letters or len(letters) == len(roots) or set(letters) & set(parents.values()):
        return parents
    if not roots[0].isalpha() or any(
        one.isalpha() and other.isalpha() for one, other in pairwise([*roots, "Z"])
    ):
        if any(parents.values()):
            raise InputError(
                f"the codes do not show what lies under {', '.join(shortened(letters, 10))}. {_REMEDY}"
            )
        return parents
    heading = None
    for code in roots:
        heading, parents[code] = (code, None) if code.isalpha() else (heading, heading)
    return parents
