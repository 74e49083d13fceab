"""Shrinks a linear solution to the table that the n-gram encoder reads."""

import numpy as np
import torch
from scipy import sparse
from torch import Tensor

from grantpath.features.lexicon import Lexicon
from grantpath.features.scanning import scan
from grantpath.network.ngram_encoder import NgramTable
from grantpath.taxonomy import Taxonomy
from grantpath_training.recipes.svm import Rows

NAME_SLOTS = 3  # an n-gram in more names than this says little about any of them
_CHUNK = 8192


def find_basis(weights: sparse.csr_array, sample: sparse.csr_array, nodes: int, rank: int) -> Tensor:
    """[rank, columns], orthonormal: the clues as they are, and the directions in which the nodes'
    scores vary most on real proposals."""
    columns = weights.shape[1]
    if columns <= rank:
        return torch.eye(columns)
    by_column = weights.tocsc()
    blocks = (by_column[:, start : min(start + 256, nodes)].toarray("C") for start in range(0, nodes, 256))
    scores = torch.cat([Rows(sample) @ torch.from_numpy(block) for block in blocks], 1).double()
    directions = torch.linalg.eigh(scores.T @ scores).eigenvectors[:, -max(rank - (columns - nodes), 1) :]
    basis: Tensor = torch.block_diag(directions.T.float(), torch.eye(columns - nodes))  # type: ignore[no-untyped-call]
    return basis


def name_matches(taxonomy: Taxonomy, lexicon: Lexicon) -> sparse.csr_array:
    """[n-grams, nodes]: scaled so that one mention of a node's name or keyword in an abstract gives
    about one. A phrase is matched by its token pairs, and a lone word by itself."""
    phrases = [
        (number, text) for number, node in enumerate(taxonomy.nodes) for text in (node.name, *node.keywords)
    ]
    ngrams = scan([text for _, text in phrases])
    kinds = np.repeat([0, 1, 2], ngrams.kinds)
    has_pairs = np.bincount(ngrams.texts[kinds == 1], minlength=len(phrases)) > 0
    used = kinds == has_pairs[ngrams.texts]
    ids, owners = lexicon.find(ngrams.keys[used]), ngrams.texts[used]
    typical_length = 25 * np.median(lexicon.rarity)
    shares = typical_length / np.bincount(owners, lexicon.rarity[ids])[owners]
    nodes = np.array([number for number, _ in phrases])[owners]
    matches = sparse.csr_array((shares.astype(np.float32), (ids, nodes)), (len(lexicon), len(taxonomy)))
    return sparse.csr_array(matches * (np.diff(matches.indptr) <= NAME_SLOTS)[:, None])


def compress(
    weights: sparse.csr_array, names: sparse.csr_array, basis: Tensor, exceptions: int
) -> NgramTable:
    """What the basis misses most goes in the exceptions, after the name matches. All is in int8."""
    nodes = names.shape[1]
    count = min(exceptions if len(basis) < weights.shape[1] else NAME_SLOTS, nodes)
    parts = []
    for start in range(0, weights.shape[0], _CHUNK):
        full, named = (torch.from_numpy(part[start : start + _CHUNK].toarray()) for part in (weights, names))
        vectors = full @ basis.T
        missed = (full - vectors @ basis)[:, :nodes]
        columns = torch.where(named > 0, 1e3 + named, 0).topk(min(NAME_SLOTS, count)).indices + nodes
        candidates = torch.cat([missed, named], 1)
        columns = torch.cat([columns, missed.abs().topk(count).indices], 1)
        priority = candidates.gather(1, columns).abs() * torch.where(columns < nodes, 1, 1e3)
        columns = columns.gather(1, priority.topk(count).indices)
        values = candidates.gather(1, columns)
        scales = torch.cat([vectors, values], 1).abs().amax(1, keepdim=True).clamp(min=1e-6) / 127
        narrow_columns = columns.to(torch.int16 if 2 * nodes < 2**15 else torch.int32)
        vectors, values = ((part / scales).round().to(torch.int8) for part in (vectors, values))
        parts.append((vectors, narrow_columns, values, scales[:, 0]))
    return NgramTable(*map(torch.cat, zip(*parts, strict=True)))
