"""Shrinks a linear solution to the table that the n-gram encoder reads."""

import numpy as np
import torch
from numpy.typing import NDArray
from scipy import sparse
from torch import Tensor

from grantpath.features.lexicon import Lexicon
from grantpath.features.scanning import scan
from grantpath.taxonomy import Taxonomy
from grantpath_training.encoders.ngrams.module import NgramTable
from grantpath_training.encoders.ngrams.svm import Rows

NAME_SLOTS = 3  # an n-gram in more names than this says little about any of them
_CHUNK = 1024


def find_basis(weights: NDArray[np.float16], sample: sparse.csr_array, nodes: int, rank: int) -> Tensor:
    """[rank, columns], orthonormal: the flag's features as they are, and the directions in which the nodes'
    scores vary most on real proposals. weights is [columns, n-grams]."""
    flag_features = len(weights) - nodes
    if len(weights) <= rank:
        return torch.eye(len(weights))
    blocks = torch.from_numpy(weights[:nodes]).split(128)  # type: ignore[no-untyped-call]
    scores = torch.cat([Rows.of(sample) @ block.T.float().contiguous() for block in blocks], 1)
    directions = torch.linalg.eigh(scores.T @ scores).eigenvectors[:, -max(rank - flag_features, 1) :]
    basis: Tensor = torch.block_diag(directions.T, torch.eye(flag_features))  # type: ignore[no-untyped-call]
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
    typical_length = 25 * np.median(lexicon.idf)
    shares = typical_length / np.bincount(owners, lexicon.idf[ids])[owners]
    nodes = np.array([number for number, _ in phrases])[owners]
    matches = sparse.csr_array((shares.astype(np.float32), (ids, nodes)), (len(lexicon), len(taxonomy)))
    matches = sparse.csr_array(matches * (np.diff(matches.indptr) <= NAME_SLOTS)[:, None])
    matches.eliminate_zeros()
    return matches


def compress(
    weights: NDArray[np.float16], names: sparse.csr_array, basis: Tensor, residuals: int
) -> NgramTable:
    """The residuals are an n-gram's name matches, and then the weights that the basis misses most."""
    nodes = names.shape[1]
    count = max(NAME_SLOTS, min(residuals, nodes)) if len(basis) < len(weights) else NAME_SLOTS
    vectors = torch.empty(weights.shape[1], len(basis))
    columns, values = torch.zeros(len(vectors), count, dtype=torch.int64), torch.zeros(len(vectors), count)
    for start in range(0, len(vectors), _CHUNK):
        part = slice(start, start + _CHUNK)
        full = torch.from_numpy(weights[:, part]).float().T
        vectors[part] = full @ basis.T
        if len(basis) < len(weights):
            missed = full[:, :nodes] - vectors[part] @ basis[:, :nodes]
            worst = missed.abs().topk(min(count, nodes)).indices
            columns[part, :nodes], values[part, :nodes] = worst, missed.gather(1, worst)
    ids = np.repeat(np.arange(len(vectors)), np.diff(names.indptr))
    from_last = names.indptr[ids] - np.arange(names.nnz) - 1
    columns[ids, from_last] = torch.from_numpy(names.indices).long() + nodes
    values[ids, from_last] = torch.from_numpy(names.data).float()
    scales = vectors.abs().amax(1).maximum(values.abs().amax(1)).clamp(min=1e-6)[:, None] / 127
    vectors, values = ((part / scales).round().to(torch.int8) for part in (vectors, values))
    return NgramTable(vectors, columns.to(torch.int16 if 2 * nodes < 2**15 else torch.int32), values, scales)
