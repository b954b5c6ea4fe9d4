"""A reduced Google matrix once it is computed. Reading a stored one needs no compiled code."""

from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from wikiweft.errors import UsageError
from wikiweft.linkgraph.ordering import MAX_ALPHA
from wikiweft.linkgraph.sensitivity import Response


def check_alpha(alpha: float) -> None:
    if not 0 < alpha <= MAX_ALPHA:
        raise UsageError(f"alpha cannot be {alpha}; use more than 0 and at most {MAX_ALPHA}.")


@dataclass(frozen=True, eq=False)
class ReducedGoogleMatrix:
    """Square arrays in the order of ``nodes``, where ``[i, j]`` is the step from j to i."""

    nodes: list[Any]
    full: np.ndarray  # G_R. Each column sums to 1.
    direct: np.ndarray  # G_rr: links among the chosen articles, and teleportation.
    projector: np.ndarray  # G_pr: what PageRank alone explains. It has rank one.

    @cached_property
    def indirect(self) -> np.ndarray:
        """G_qr: paths through the rest of the network, beyond the projector. May be negative."""
        return self.full - self.direct - self.projector

    @cached_property
    def hidden(self) -> np.ndarray:
        """G_qrnd: the indirect part without its diagonal."""
        return self.indirect - np.diag(self.indirect.diagonal())

    @property
    def weights(self) -> dict[str, float]:
        """Each part's sum over the number of articles. The first three add up to 1."""
        parts = ("direct", "projector", "indirect", "hidden")
        return {part: float(getattr(self, part).sum()) / len(self.nodes) for part in parts}

    @cached_property
    def response(self) -> Response:
        """Sensitivities by position. Making it is the one factorisation that they all share."""
        return Response(self.full)

    @property
    def pagerank(self) -> np.ndarray:
        """The whole network's PageRank at the chosen articles, scaled to sum to 1."""
        return self.response.pagerank

    def sensitivity(
        self, source: Hashable, target: Hashable, *, two_way: bool = False, delta: float = 0.0
    ) -> np.ndarray:
        """Each article's relative change in PageRank, per relative change of source → target.

        ``two_way`` adds the same for target → source. ``delta`` of 0 is the exact derivative.
        """
        for node in (source, target):
            if node not in self.nodes:
                raise UsageError(f"{node!r} is not among the chosen nodes; add it to them.")
        measure = self.response.two_way if two_way else self.response.one_way
        everyone = np.arange(len(self.nodes))
        return measure(self.nodes.index(source), self.nodes.index(target), everyone, delta)

    def imbalance(self, *, delta: float = 0.0) -> np.ndarray:
        """F[a, b], which is positive where b is the stronger of the two."""
        return self.response.imbalance(delta)
