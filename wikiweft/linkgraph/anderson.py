"""Anderson acceleration: repeat a sweep, extrapolating from its last three outcomes.

The mixing weights are those that would have cancelled the last three changes best (Walker and Ni,
2011). They are fitted on a *sketch* of each change, its entries summed into a few buckets with
scrambled signs, so that no change is ever stored or read again in full.
"""

from collections.abc import Callable

import numpy as np
from numba import njit

# A sweep improves its state in place and returns the size of its change, and a sketch of it.
Sweep = Callable[[], tuple[float, np.ndarray]]

_PATIENCE = 4


def settle(state: np.ndarray, sweep: Sweep, tolerance: float, limit: int) -> bool:
    """Sweep until a change is within ``tolerance``; False if ``limit`` sweeps were too few.

    Extrapolation pauses whenever it stops helping, so what plain sweeps solve is still solved.
    It holds two more copies of ``state``, which must be contiguous.
    """
    flat = state.reshape(-1)
    newer, older = flat.copy(), flat.copy()
    sketches: list[np.ndarray] = []
    best, stalled = np.inf, 0
    for _ in range(limit):
        change, sketch = sweep()
        if change <= tolerance:
            return True
        best, stalled = (change, 0) if change < 0.99 * best else (best, stalled + 1)
        sketches = [sketch.astype(np.float64).ravel(), *sketches[:2]]
        weights = np.zeros(2, dtype=flat.dtype)
        if len(sketches) > 1 and stalled < _PATIENCE and np.isfinite(change):
            weights[: len(sketches) - 1] = _fitted(sketches)
        _extrapolate(flat, newer, older, *weights)
        newer, older = older, newer
    return False


@njit(cache=True, nogil=True, inline="always")
def sketch_sign(node: int) -> np.float32:
    """Plus or minus one, by a multiplicative hash."""
    return np.float32(1 - ((node * 0x2545F4914F6CDD1D >> 40) & 2))


def _fitted(sketches: list[np.ndarray]) -> np.ndarray:
    # einsum keeps BLAS out: its sums would depend on how many threads it has.
    differences = sketches[0] - np.array(sketches[1:])
    normal = np.einsum("ik,jk->ij", differences, differences)
    return np.linalg.lstsq(normal, np.einsum("ik,k->i", differences, sketches[0]), rcond=1e-10)[0]


@njit(cache=True, nogil=True)
def _extrapolate(
    state: np.ndarray, newer: np.ndarray, older: np.ndarray, to_newer: float, to_older: float
) -> None:
    """Move ``state`` by the weights, and leave what it was in ``older``."""
    for at in range(len(state)):
        value = state[at]
        state[at] = value + to_newer * (newer[at] - value) + to_older * (older[at] - value)
        older[at] = value
