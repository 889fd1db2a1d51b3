"""Reading order."""

from collections.abc import Sequence

import numpy as np

from mnist_tools.arrays import Array


def _slant(centres: Array) -> float:
    """The usual angle from a digit to its nearest neighbour on the right."""
    angles = []
    for centre in centres:
        steps = centres - centre
        steps = steps[np.abs(steps[:, 1]) < 0.75 * steps[:, 0]]
        if len(steps):
            dx, dy = steps[np.hypot(*steps.T).argmin()]
            angles.append(np.arctan2(dy, dx))
    return float(np.median(angles)) if len(angles) > 1 else 0


def reading_order(boxes: Sequence[tuple[int, int, int, int]]) -> list[list[int]]:
    """The positions of (left, top, width, height) boxes, by line from the top and within a line from the left."""
    if not boxes:
        return []
    table = np.array(boxes, float)
    centres, sizes = table[:, :2] + table[:, 2:] / 2, table[:, 2:].max(1)
    angle = _slant(centres)
    along, down = (centres @ [[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]]).T
    lines: list[list[int]] = []
    for at in np.argsort(along).tolist():
        # Measured from a line's last digits, so that a line may drift or curve.
        drifts = [abs(down[at] - down[line[-2:]].mean()) / max(sizes[at], sizes[line[-2:]].mean()) for line in lines]
        if min(drifts, default=1) < 0.75:
            lines[int(np.argmin(drifts))].append(at)
        else:
            lines.append([at])
    return sorted(lines, key=lambda line: down[line].mean())
