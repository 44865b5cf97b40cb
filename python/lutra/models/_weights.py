"""A layer's weights on the bits of the values before it, and their rounding."""

import numpy as np
from scipy import linalg, sparse

from ._features import MOST_BITS
from ._model import Array

_MOST_FITTED_BITS = 1024
"""Fitting takes time in the cube of their number."""
_DAMPING = 0.0025
"""Added to each bit's variance, so that one that the samples seldom set keeps its weight."""


def bits_at(values: Array, places: Array) -> Array:
    """Each value has `MOST_BITS` places, highest bit first."""
    return (values[:, places // MOST_BITS] >> (MOST_BITS - 1 - places % MOST_BITS).astype(np.uint16)) & 1


class BitWeights:
    """By sum and place.

    Those of a small dense layer are fitted anew, to give the clear model's sums from the rounded values. Each
    one's rounding error is then made up for by those still to be rounded, as far as their bits go together in
    the samples (Frantar and others, *GPTQ*).
    """

    def __init__(self, weights: sparse.csr_matrix, values: Array, wanted: Array) -> None:
        """`wanted` is by sample and sum."""
        self.exact = weights
        self._places = np.flatnonzero(weights.getnnz(axis=0))
        self._spill: Array | None = None
        count = len(self._places)
        if not 0 < count <= _MOST_FITTED_BITS or 2 * weights.nnz < count * weights.shape[0]:
            return
        # The smallest go first, so that the largest are left to make up for them.
        sizes = np.ravel(abs(weights).sum(axis=0))[self._places]
        self._places = self._places[np.argsort(sizes, kind="stable")]
        bits = bits_at(values, self._places).astype(np.float32)
        bits -= bits.mean(axis=0)
        given = weights[:, self._places].toarray()
        covariance = (bits.T @ bits).astype(float) / len(bits)
        missed = (wanted - wanted.mean(axis=0)).astype(np.float32).T @ bits / len(bits) - given @ covariance
        inverse = linalg.inv(covariance + _DAMPING * np.eye(count))
        self.exact = self._spread(given + missed @ inverse)
        self._spill = linalg.cholesky(inverse)

    def _spread(self, dense: Array) -> sparse.csr_matrix:
        rows, columns = np.nonzero(dense)
        return sparse.csr_matrix((dense[rows, columns], (rows, self._places[columns])), self.exact.shape)

    def rounded(self, steps: Array, least: Array) -> sparse.csr_matrix:
        """In each sum's `steps`. A weight is dropped if it matters less than one of `least` on a bit that is
        set half the time."""
        scaled, least = sparse.csr_matrix(sparse.diags(1 / steps) @ self.exact), least / steps
        if self._spill is None:
            is_kept = np.abs(scaled.data) >= np.repeat(least, np.diff(scaled.indptr))
            scaled.data = np.round(scaled.data) * is_kept
            scaled.eliminate_zeros()
        else:
            whole = scaled[:, self._places].toarray().T.copy()
            errors = np.zeros_like(whole)
            for at, spill in enumerate(self._spill.T):
                weight = whole[at] - spill[:at] @ errors[:at]
                whole[at] = np.round(weight) * (np.abs(weight) >= least * spill[at] / 2)
                errors[at] = (weight - whole[at]) / spill[at]
            scaled = self._spread(whole.T)
        return scaled.astype(np.int64).sorted_indices()
