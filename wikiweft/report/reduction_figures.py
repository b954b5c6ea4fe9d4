"""Heat maps, bars and friends networks for the reduced Google matrix."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import Colormap, Normalize
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import FancyArrowPatch

from wikiweft.report.figures import MUTED, PALETTE, label, new_figure
from wikiweft.report.layout import place_labels, spring_positions

MAX_BARS = 40
MAX_DRAWN_NODES = 150

_MAX_TICKS = 60
_SPACING_ROUNDS = 60
_EDGE_STYLES: dict[str, tuple[str, Any]] = {
    "direct": ("#444444", "solid"),
    "hidden": ("#c0392b", (0, (3, 1.5))),
}
_MARKERS = "osD^v"


def colour_scale(values: np.ndarray) -> tuple[Normalize, Colormap]:
    """White at zero and red above it; blue below, if any value is."""
    known = values[np.isfinite(values)]
    reach = float(np.abs(known).max(initial=0)) or 1.0
    signed = bool((known < 0).any())
    colours = colormaps["RdBu_r" if signed else "Reds"].with_extremes(bad=MUTED)
    return Normalize(-reach if signed else 0, reach), colours


def draw_heat_maps(
    panels: Mapping[str, np.ndarray],
    columns: Sequence[str],
    rows: Sequence[str],
    axis_names: tuple[str, str],
    *,
    one_scale: bool = False,
) -> Figure:
    """One titled matrix a panel, two panels abreast. Missing entries are grey."""
    across = min(2, len(panels))
    down = -(-len(panels) // across)
    width, height = (np.clip(1.8 + 0.115 * len(names), 3.4, 7.5) for names in (columns, rows))
    figure = new_figure(across * (width + 0.9), down * height)
    shared = colour_scale(np.array(list(panels.values()))) if one_scale else None
    for place, (title, matrix) in enumerate(panels.items(), 1):
        axes = figure.add_subplot(down, across, place)
        norm, colours = shared or colour_scale(matrix)
        image = axes.imshow(matrix, norm=norm, cmap=colours, aspect="auto", interpolation="none")
        figure.colorbar(image, ax=axes, shrink=0.8).ax.tick_params(labelsize=7)
        axes.set_title(label(title, 60), fontsize=9.5)
        axes.set(xlabel=label(axis_names[0]), ylabel=label(axis_names[1]))
        for axis, names, rotation in ((axes.xaxis, columns, 90), (axes.yaxis, rows, 0)):
            ticks = range(0, len(names), -(-len(names) // _MAX_TICKS))
            texts = [label(names[tick], 22) for tick in ticks]
            axis.set_ticks(ticks, texts, fontsize=7, rotation=rotation)
        axes.tick_params(length=0)
        axes.spines[:].set(visible=True, color=MUTED, linewidth=0.5)
    return figure


def draw_bars(names: Sequence[str], values: Sequence[float], title: str, quantity: str) -> Figure:
    """The values farthest from zero, largest at the top."""
    numbers = np.array(values, dtype=float)
    kept = np.argsort(-np.abs(numbers), kind="stable")[:MAX_BARS]
    kept = kept[np.argsort(-numbers[kept], kind="stable")]
    figure = new_figure(7.0, 1.4 + 0.17 * max(len(kept), 4))
    axes = figure.subplots()
    colours = [PALETTE[1] if numbers[at] > 0 else PALETTE[0] for at in kept]
    axes.barh(range(len(kept)), numbers[kept], color=colours)
    axes.set_yticks(range(len(kept)), [label(names[at], 52) for at in kept], fontsize=8)
    axes.axvline(0, color="black", linewidth=0.6)
    axes.set(xlabel=quantity, ylim=(max(len(kept), 1) - 0.4, -0.6))
    axes.locator_params(axis="x", nbins=6)
    figure.suptitle(title, fontsize=11)
    return figure


def draw_friends(
    names: Sequence[str],
    groups: Sequence[str | None],
    edges: Sequence[tuple[int, int, str, float]],
    title: str,
) -> Figure:
    """Arrows are (source, target, kind, strength from 0 to 1). Nodes grow with their in-degree."""
    if len(names) > MAX_DRAWN_NODES:
        title += f"\nThe first {MAX_DRAWN_NODES} of {len(names):,} articles"
        names, groups = names[:MAX_DRAWN_NODES], groups[:MAX_DRAWN_NODES]
        edges = [edge for edge in edges if max(edge[:2]) < MAX_DRAWN_NODES]
    side = float(np.clip(4.5 + 0.07 * len(names), 5, 11))
    figure = new_figure(side + 1, side)
    axes = figure.subplots()
    positions = _spaced(spring_positions(len(names), [edge[:2] for edge in edges]))
    chosen_by = np.bincount([edge[1] for edge in edges], minlength=len(names))
    radii = 3.5 + 5.5 * np.sqrt(chosen_by / max(chosen_by.max(initial=0), 1))

    keys = _draw_groups(axes, positions, radii, groups)
    for source, target, kind, strength in edges:
        colour, dashes = _EDGE_STYLES[kind]
        arrow = FancyArrowPatch(
            positions[source],
            positions[target],
            arrowstyle="-|>",
            connectionstyle="arc3,rad=0.12",
            mutation_scale=8,
            shrinkA=radii[source],
            shrinkB=radii[target] + 1,
            color=colour,
            linestyle=dashes,
            linewidth=0.6 + 0.8 * strength,
            alpha=0.75,
        )
        axes.add_patch(arrow)
    keys += [
        Line2D([], [], color=colour, linestyle=dashes, label=f"{kind} link")
        for kind, (colour, dashes) in _EDGE_STYLES.items()
    ]
    texts = [str(key.get_label()) for key in keys]
    figure.legend(keys, texts, loc="outside lower center", ncols=min(len(keys), 4))
    axes.set_title(title)
    axes.margins(0.08)
    axes.set_axis_off()
    by_importance = np.argsort(-chosen_by, kind="stable")
    place_labels(axes, ((names[node], positions[node]) for node in by_importance), 8, gap=7)
    return figure


def _spaced(positions: np.ndarray) -> np.ndarray:
    """Push crowded nodes apart until each has room for a label, which is wider than it is high."""
    room = np.array([1.7, 0.9]) / np.sqrt(len(positions) + 8)
    scaled = positions / room
    for _ in range(_SPACING_ROUNDS):
        offsets = scaled[:, None] - scaled
        distances = np.linalg.norm(offsets, axis=2, keepdims=True).clip(min=1e-9)
        scaled = scaled + (offsets / distances * (1 - distances).clip(min=0)).sum(axis=1) / 4
    return scaled * room


def _draw_groups(
    axes: Axes, positions: np.ndarray, radii: np.ndarray, groups: Sequence[str | None]
) -> list[Line2D]:
    """Draw the nodes, and return a legend key for each named group that has a look of its own."""
    keys = []
    for place, group in enumerate(dict.fromkeys(groups)):
        members = [node for node, each in enumerate(groups) if each == group]
        shape, shade = divmod(place, len(PALETTE))
        distinct = shape < len(_MARKERS)
        colour, marker = (PALETTE[shade], _MARKERS[shape]) if distinct else (MUTED, "o")
        x, y = positions[members].T
        axes.scatter(x, y, (2 * radii[members]) ** 2, colour, marker=marker, ec="white", zorder=2)
        if group and distinct:
            keys.append(Line2D([], [], color=colour, marker=marker, ls="", label=label(group, 22)))
    return keys
