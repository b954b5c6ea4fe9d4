"""node2vec's settings and what they cost, known without loading the compiler."""

from dataclasses import dataclass

from wikiweft.errors import check_range

# Raise this whenever the same graph, settings and seed would give other vectors.
RULES_VERSION = 2

# Measured on an AMD EPYC core, at 128 dimensions and a window of 10.
_SECONDS_PER_STEP_IN_CACHE, _SECONDS_PER_STEP = 1.3e-6, 2.1e-6
_CACHE_BYTES = 50e6


@dataclass(frozen=True)
class Settings:
    dimensions: int = 128
    walks: int = 10
    length: int = 80
    window: int = 10
    p: float = 1
    q: float = 1

    def __post_init__(self) -> None:
        check_range("dimensions", self.dimensions, 1, 1024)
        check_range("walks", self.walks, 1, 1000)
        check_range("length", self.length, 1, 10_000)
        check_range("window", self.window, 1, 50)
        check_range("p", self.p, 0.01, 100)
        check_range("q", self.q, 0.01, 100)

    def bytes(self, nodes: int, links: int) -> int:
        """One run's memory: the graph both ways, two vectors a node, and a copy of the result."""
        return 10 * links + nodes * (3 * 4 * self.dimensions + 64)

    def seconds(self, nodes: int) -> float:
        """One run's time on one core, roughly."""
        cached = self.bytes(nodes, 0) < _CACHE_BYTES
        per_step = _SECONDS_PER_STEP_IN_CACHE if cached else _SECONDS_PER_STEP
        effort = (0.3 + 0.7 * self.dimensions / 128) * max(1, self.window / 10)
        return nodes * self.walks * (self.length + 1) * per_step * effort
