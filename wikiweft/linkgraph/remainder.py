"""The three single vectors of G_ss, the part of the Google matrix outside the chosen articles.

They are its right and left leading eigenvectors, which make the projector, and the visits of a
reader who has just teleported. All have an entry for every node, zero at the chosen ones.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numba import njit
from scipy import sparse

from wikiweft.errors import ConvergenceError
from wikiweft.linkgraph.anderson import settle, sketch_sign
from wikiweft.linkgraph.tiles import unsigned_rows

_TOLERANCE = 2e-11  # On the relative change of every entry, since small entries matter too.
_DEPTH = 8
_SKETCH_SIZE = 1024
_EIGENVECTOR_SWEEPS = 150
_DENSE_NODES = 64


@dataclass(frozen=True)
class Escape:
    """How readers leave the rest of the network for the chosen articles, and how they enter it."""

    landing: np.ndarray  # The first chosen article reached after teleporting; sums to 1.
    leaving: np.ndarray  # G_rs ψ_R, with Σψ_R = 1. Its sum is 1 − λ_c.
    entering: np.ndarray  # ψ_Lᵀ G_sr, with ψ_Lᵀψ_R = 1.


def escape(links: sparse.csr_array, chosen: np.ndarray, alpha: float) -> Escape:
    """Solve for the three vectors and keep what the chosen articles see of them."""
    rest = _Rest(links, links.T.tocsr(), chosen, alpha)
    visits = rest.visits()
    landing = rest.followed(visits) + rest.restarts(visits)
    right, left = rest.eigenvectors(visits)
    entering = rest.step[chosen] * (links[chosen] @ left) + rest.jump[chosen] * left.sum()
    leaving = rest.followed(right) + _dot(rest.jump, right)
    return Escape(landing / landing.sum(), leaving, entering / _dot(left, right))


class _Rest:
    """G_ss as links plus a rank-one term: G[i, j] = step[j] * (j links to i) + jump[j]."""

    def __init__(
        self, links: sparse.csr_array, backlinks: sparse.csr_array, chosen: np.ndarray, alpha: float
    ) -> None:
        self.links, self.backlinks, self.chosen, self.alpha = links, backlinks, chosen, alpha
        degrees = np.diff(links.indptr)
        size = len(degrees)
        self.step = alpha / np.maximum(degrees, 1)
        self.jump = np.where(degrees > 0, 1 - alpha, 1) / size
        self.outside = np.ones(size)
        self.outside[chosen] = 0
        self.weight = self.step * self.outside
        self.into_chosen = backlinks[chosen]
        self.to_chosen = self.step * np.bincount(self.into_chosen.indices, minlength=size)
        self.leak = self.to_chosen + len(chosen) * self.jump

    def followed(self, readers: np.ndarray) -> np.ndarray:
        """How many ``readers`` follow a link to each chosen article."""
        return self.into_chosen @ (self.step * readers)

    def restarts(self, readers: np.ndarray) -> float:
        """The teleports to each node that make up for the ``readers`` who stop or arrive."""
        stopping = len(readers) * _dot(self.jump, readers) + _dot(self.to_chosen, readers)
        return stopping / (len(readers) - len(self.chosen))

    def visits(self) -> np.ndarray:
        """(1 − αS_ss)⁻¹ 1, scaled to sum to 1."""
        limit = 100 + int(4 * np.log(_TOLERANCE) / np.log(self.alpha))
        visits = self._forward(self.outside, lambda readers: (self.restarts(readers), 1), limit)
        if visits is None:
            raise ConvergenceError("The visits after teleporting did not converge; lower alpha.")
        return visits

    def eigenvectors(self, guess: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """ψ_R, scaled to sum to 1, and ψ_L.

        Sweeps converge at a rate set by α / λ_c. That is too slow once the chosen articles hold so
        much of the PageRank that λ_c comes near α, and Arnoldi's method takes over.
        """
        if self._eigenvalue(guess) > self.alpha + (1 - self.alpha) / 4:
            right = self._forward(
                guess,
                lambda readers: (_dot(self.jump, readers), self._eigenvalue(readers)),
                _EIGENVECTOR_SWEEPS,
            )
            left = None if right is None else self._backward(self._eigenvalue(right))
            if right is not None and left is not None:
                return right, left
        rows = np.ones(self.links.nnz), self.links.indices, self.links.indptr
        links = sparse.csr_array(rows, self.links.shape)
        return (
            self._leading(lambda x: links.T @ (self.step * x) + _dot(self.jump, x), guess),
            self._leading(lambda x: self.step * (links @ x) + self.jump * x.sum(), self.outside),
        )

    def _eigenvalue(self, right: np.ndarray) -> float:
        return 1 - _dot(self.leak, right) / right.sum()

    def _forward(
        self, guess: np.ndarray, terms: Callable[[np.ndarray], tuple[float, float]], limit: int
    ) -> np.ndarray | None:
        """Solve λx = αS_ss x + t, where ``terms`` gives t and λ for the present x."""
        sent = guess * self.step  # Along each link, so that a sweep reads one number a link.
        if not _solve(
            self.backlinks, self.weight, self.weight, sent, lambda: terms(sent / self.step), limit
        ):
            return None
        readers = sent / self.step
        return readers / readers.sum()

    def _backward(self, eigenvalue: float) -> np.ndarray | None:
        left, jump = self.outside.copy(), self.jump * self.outside
        solved = _solve(
            self.links,
            self.weight,
            jump,
            left,
            lambda: (left.sum(), eigenvalue),
            _EIGENVECTOR_SWEEPS,
        )
        return left if solved else None

    def _leading(self, apply: Callable[[np.ndarray], np.ndarray], guess: np.ndarray) -> np.ndarray:
        from scipy.sparse.linalg import ArpackError, LinearOperator, eigs

        def restricted(vector: np.ndarray) -> np.ndarray:
            return self.outside * apply(self.outside * vector)

        size = len(guess)
        if size <= _DENSE_NODES:
            values, vectors = np.linalg.eig(np.column_stack([*map(restricted, np.eye(size))]))
        else:
            operator = LinearOperator((size, size), restricted, dtype=np.float64)
            try:
                values, vectors = eigs(operator, 1, which="LR", v0=guess, tol=1e-14, maxiter=2000)
            except ArpackError as error:
                raise ConvergenceError(
                    "The projector's eigenvectors did not converge; choose fewer articles."
                ) from error
        vector = self.outside * np.abs(vectors[:, values.real.argmax()])
        return vector / vector.sum()


def _solve(
    links: sparse.csr_array,
    weight: np.ndarray,
    source: np.ndarray,
    values: np.ndarray,
    terms: Callable[[], tuple[float, float]],
    limit: int,
) -> bool:
    """Bring ``values`` to λx = weight * (links @ x) + t * source; False unless it ends positive."""
    rows = unsigned_rows(links)

    def sweep() -> tuple[float, np.ndarray]:
        sketch = np.zeros(_SKETCH_SIZE)
        teleports, eigenvalue = map(float, terms())
        return _sweep(*rows, weight, source, teleports, eigenvalue, values, sketch), sketch

    # G_ss is positive, so only its leading eigenvector has no negative entry.
    return settle(values, sweep, _TOLERANCE, limit, _DEPTH) and values.min() >= 0


def _dot(left: np.ndarray, right: np.ndarray) -> float:
    """Without BLAS, whose sums would depend on how many threads it has."""
    return float(np.einsum("i,i->", left, right))


@njit(cache=True, nogil=True, error_model="numpy")
def _sweep(
    indptr: np.ndarray,
    indices: np.ndarray,
    weight: np.ndarray,
    source: np.ndarray,
    teleports: float,
    eigenvalue: float,
    values: np.ndarray,
    sketch: np.ndarray,
) -> float:
    largest, inverse = 0.0, 1 / eigenvalue
    for node in range(len(weight)):
        linked = 0.0
        for link in range(indptr[node], indptr[node + 1]):
            linked += values[indices[link]]
        value = (weight[node] * linked + teleports * source[node]) * inverse
        change = (value - values[node]) / (abs(value) + 1e-300)
        values[node] = value
        largest = max(largest, abs(change))
        sketch[node % _SKETCH_SIZE] += change * sketch_sign(node)
    return largest
