"""Anderson acceleration: repeat a sweep, extrapolating from its last few outcomes.

The mixing weights are those that would have cancelled the last few changes best (Walker and Ni,
2011). They are fitted on a *sketch* of each change, its entries summed into a few buckets with
scrambled signs, so that no change is ever stored or read again in full.
"""

from collections.abc import Callable

import numpy as np
from numba import njit

# A sweep improves its state in place and returns the size of its change, and a sketch of it.
Sweep = Callable[[], tuple[float, np.ndarray]]

_PATIENCE = 4
_CHUNK = 1024


def settle(state: np.ndarray, sweep: Sweep, tolerance: float, limit: int, depth: int) -> bool:
    """Sweep until a change is within ``tolerance``; False if ``limit`` sweeps were too few.

    Extrapolation pauses whenever it stops helping, so what plain sweeps solve is still solved.
    It holds ``depth`` earlier copies of ``state``, which must be contiguous.
    """
    flat = state.reshape(-1)
    earlier = np.zeros((depth, len(flat)), dtype=flat.dtype)
    sketches: dict[int, np.ndarray] = {}  # By row of ``earlier``.
    best, stalled = np.inf, 0
    for count in range(limit):
        change, sketch = sweep()
        if change <= tolerance:
            return True
        best, stalled = (change, 0) if change < 0.99 * best else (best, stalled + 1)
        sketch = sketch.astype(np.float64).ravel()
        weights = np.zeros(len(sketches), dtype=flat.dtype)
        if sketches and stalled < _PATIENCE and np.isfinite(change):
            weights[:] = _fitted(sketch, np.array(list(sketches.values())))
        _extrapolate(flat, earlier, weights, count % depth)
        sketches[count % depth] = sketch
    return False


@njit(cache=True, nogil=True, inline="always")
def sketch_sign(node: int) -> np.float32:
    """Plus or minus one, by a multiplicative hash."""
    return np.float32(1 - ((node * 0x2545F4914F6CDD1D >> 40) & 2))


def _fitted(latest: np.ndarray, earlier: np.ndarray) -> np.ndarray:
    # einsum keeps BLAS out: its sums would depend on how many threads it has.
    differences = latest - earlier
    differences *= (scale := 1 / (np.abs(differences).max(axis=1) + 1e-150))[:, None]
    normal = np.einsum("ik,jk->ij", differences, differences)
    wanted = np.einsum("ik,k->i", differences, latest)
    return scale * np.linalg.lstsq(normal, wanted, rcond=1e-10)[0]


@njit(cache=True, nogil=True)
def _extrapolate(state: np.ndarray, earlier: np.ndarray, weights: np.ndarray, oldest: int) -> None:
    """Move ``state`` towards each earlier one by its weight, and keep it in place of the oldest."""
    move = np.empty(_CHUNK, state.dtype)
    for start in range(0, len(state), _CHUNK):
        now = state[start : start + _CHUNK]
        move[:] = 0
        for row, weight in enumerate(weights):
            then = earlier[row, start:]
            for at in range(len(now)):
                move[at] += weight * (then[at] - now[at])
        then = earlier[oldest, start:]
        for at in range(len(now)):
            then[at] = now[at]
            now[at] += move[at]
