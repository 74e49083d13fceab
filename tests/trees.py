"""Random taxonomies for the property tests."""

from hypothesis import settings
from hypothesis import strategies as st

from grantpath.taxonomy import Node

QUICK = settings(max_examples=150, derandomize=True, deadline=None, database=None)


@st.composite
def forests(draw):
    """The nodes of a tree of any shape, in any order."""
    nodes = []
    for number in range(draw(st.integers(1, 20))):
        parent = draw(st.integers(-1, number - 1))
        nodes.append(
            Node(f"N{number}", f"name {number}", f"N{parent}" if parent >= 0 else None, row=number + 2)
        )
    return draw(st.permutations(nodes))
