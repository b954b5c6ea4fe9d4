"""How PageRank answers when one entry of a reduced Google matrix grows.

Multiply G[i, j] by 1 + δ and renormalise column j. The sensitivity of article k is
D(k) = (P̃_k − P_k) / (δ P_k). The change to G has rank one, so with Z = (1 − G + u1ᵀ)⁻¹, for any
u that sums to 1, the Sherman–Morrison formula gives every D in closed form:

    y = Z[:, i] − Z[:, j] + e_j − P
    D = G[i, j] P_j y / (P (1 + δ G[i, j] (1 − y_j)))

At δ = 0 this is the exact derivative.
"""

import numpy as np

from wikiweft.errors import UsageError

Positions = int | np.ndarray  # Arrays of positions broadcast against each other.


def check_delta(delta: float) -> None:
    if not -1 < delta < np.inf:
        raise UsageError(f"delta cannot be {delta}; use more than -1, or 0 for the exact limit.")


class Response:
    """One factorisation of a column-stochastic matrix; each sensitivity then takes a few steps.

    >>> response = Response(np.array([[0.5, 0.5], [0.5, 0.5]]))
    >>> response.one_way(0, 1, np.arange(2)).tolist()
    [-0.25, 0.25]
    """

    def __init__(self, matrix: np.ndarray) -> None:
        size = len(matrix)
        self._matrix = matrix
        self._inverse = np.linalg.inv(np.eye(size) - matrix + 1 / size)
        self.pagerank: np.ndarray = self._inverse.mean(axis=1)

    def one_way(
        self, source: Positions, target: Positions, of: Positions, delta: float = 0.0
    ) -> np.ndarray:
        """D_(source→target)(of)."""
        check_delta(delta)

        def shift(article: Positions) -> np.ndarray:
            moved = self._inverse[article, target] - self._inverse[article, source]
            return moved + np.equal(article, source) - self.pagerank[article]

        entry = self._matrix[target, source]
        feedback = 1 + delta * entry * (1 - shift(source))
        return entry * self.pagerank[source] * shift(of) / (self.pagerank[of] * feedback)

    def two_way(
        self, first: Positions, second: Positions, of: Positions, delta: float = 0.0
    ) -> np.ndarray:
        """D_(first↔second)(of), the sum of the two directions."""
        return self.one_way(first, second, of, delta) + self.one_way(second, first, of, delta)

    def diagonal(self, delta: float = 0.0) -> np.ndarray:
        """``[a, b]`` is D_(a↔b)(a): what a gains from a closer tie with b."""
        everyone = np.arange(len(self._matrix))
        return self.two_way(everyone[:, None], everyone, everyone[:, None], delta)

    def imbalance(self, delta: float = 0.0) -> np.ndarray:
        """F[a, b] = D_(a↔b)(a) − D_(a↔b)(b). Positive means that b is the stronger."""
        diagonal = self.diagonal(delta)
        return diagonal - diagonal.T
