"""Names beside points, where they cover neither each other nor another named point."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patheffects import withStroke
from matplotlib.transforms import Bbox

from lib.arrays import FloatArray
from lib.figures import style
from lib.figures.people import shortened

_TYPE_SIZE = 7.5
_MOST_HIDDEN = 2
_DISTANCES = (4.0, 13.0, 24.0, 38.0)  # points; beyond the first, a line leads to the name
_ANGLES = np.radians([0, 180, 90, 270, 45, 135, 315, 225])
_WAYS = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)])


def name_points(ax: Axes, points: FloatArray, names: Sequence[str], others: FloatArray) -> None:
    """Name the points in turn, leaving out any without room. Call this when all else is drawn.

    A name goes where it is near, and hides the fewest of the `others`.
    """
    figure = ax.get_figure(root=True)
    assert figure is not None
    figure.draw_without_rendering()
    scale, frame = figure.dpi / 72, ax.bbox
    spots, crowd = ax.transData.transform(points), ax.transData.transform(others)
    taken = [Bbox([spot, spot]).padded(2.5 * scale) for spot in spots]
    for point, spot, name in zip(points, spots, names, strict=True):
        label = ax.annotate(
            shortened(name),
            tuple(point),
            (0, 0),
            textcoords="offset points",
            ha="center",
            va="center",
            fontsize=_TYPE_SIZE,
            parse_math=False,
            usetex=False,
            path_effects=[withStroke(linewidth=1.5, foreground="white")],
            in_layout=False,
            zorder=6,
        )
        half, choices = np.array(label.get_window_extent().size) / 2, []
        for step, distance in enumerate(_DISTANCES):
            for way in _WAYS:
                end = spot + way * distance * scale
                centre = end + np.sign(way.round(3)) * half
                box = Bbox([centre - half, centre + half])
                if frame.count_contains(box.get_points()) < 2 or box.count_overlaps(taken):
                    continue
                near = box.padded(3 * scale).count_contains(crowd[(crowd != spot).any(axis=1)])
                # Without a line, a name beside two points could be that of either.
                if near <= (_MOST_HIDDEN if step else 0):
                    choices.append((step + near, step, end, centre, box))
        if not choices:
            label.remove()
            continue
        _, step, end, centre, box = min(choices, key=lambda choice: choice[0])
        label.xyann = tuple((centre - spot) / scale)
        taken.append(box.padded(scale))
        if step:
            line = np.array([point, ax.transData.inverted().transform(end)])
            ax.plot(*line.T, color=style.GREY, linewidth=0.5, zorder=2)
            taken.append(Bbox([np.minimum(spot, end), np.maximum(spot, end)]))
