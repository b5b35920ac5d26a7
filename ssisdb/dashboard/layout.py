"""Places a graph without cycles in rows, top to bottom. Each edge has a row for its label, so nothing overlaps."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from graphlib import TopologicalSorter
from itertools import pairwise
from statistics import fmean

BOX_WIDTH, BOX_HEIGHT = 200, 44
COLUMN_PIXELS = 220
ROW_PIXELS = 58
LABEL_PIXELS = 16  # An edge has bent by this far above its label.

Point = tuple[float, float]
_Cell = str | tuple[int, int]  # a node, or where an edge crosses a row


@dataclass(frozen=True)
class Drawing:
    width: float
    height: float
    centres: dict[str, Point]
    curves: list[str]  # SVG path data, in the order of the edges
    labels: list[Point]
    box: Point = (BOX_WIDTH, BOX_HEIGHT)


def draw(nodes: Sequence[str], edges: Sequence[tuple[str, str]]) -> Drawing:
    levels = _levels(nodes, edges)
    cells: dict[_Cell, int] = {node: levels[node] for node in nodes}
    chains: list[list[_Cell]] = []
    for number, (source, target) in enumerate(edges):
        crossings = [(number, level) for level in range(levels[source] + 1, levels[target])]
        cells.update({crossing: crossing[1] for crossing in crossings})
        chains.append([source, *crossings, target])
    points = _place(cells, chains)
    return Drawing(
        width=max(x for x, _ in points.values()) + COLUMN_PIXELS / 2,
        height=max(y for _, y in points.values()) + ROW_PIXELS / 2,
        centres={node: points[node] for node in nodes},
        curves=[_curve([points[cell] for cell in chain]) for chain in chains],
        labels=[points[chain[1]] for chain in chains],
    )


def _levels(nodes: Sequence[str], edges: Sequence[tuple[str, str]]) -> dict[str, int]:
    above: dict[str, list[str]] = {node: [] for node in nodes}
    below = defaultdict(list)
    for source, target in edges:
        above[target].append(source)
        below[source].append(target)
    levels: dict[str, int] = {}
    for node in TopologicalSorter(above).static_order():
        levels[node] = max((levels[source] + 2 for source in above[node]), default=0)
    # A source sits just above the first component that it feeds.
    return levels | {
        node: min(map(levels.__getitem__, below[node]), default=2) - 2 for node in nodes if not above[node]
    }


def _place(levels: dict[_Cell, int], chains: Sequence[Sequence[_Cell]]) -> dict[_Cell, Point]:
    """Each cell goes under the middle of those that feed it, as near as its row has room."""
    feeders, rows = defaultdict(list), defaultdict(list)
    for chain in chains:
        for upper, lower in pairwise(chain):
            feeders[lower].append(upper)
    for cell, level in levels.items():
        rows[level].append(cell)
    columns: dict[_Cell, float] = {}
    for level in sorted(rows):
        wishes = {cell: fmean(map(columns.__getitem__, feeders[cell])) for cell in rows[level] if feeders[cell]}
        free = float("-inf")
        for cell in sorted(wishes, key=wishes.__getitem__):
            columns[cell] = max(wishes[cell], free)
            free = columns[cell] + 1
        drift = fmean(columns[cell] - wish for cell, wish in wishes.items()) if wishes else 0
        columns.update({cell: columns[cell] - drift for cell in wishes})
        sources = [cell for cell in rows[level] if cell not in wishes]
        columns.update({cell: (free - drift if wishes else 0) + at for at, cell in enumerate(sources)})
    leftmost = min(columns.values())
    return {
        cell: (round((column - leftmost + 0.5) * COLUMN_PIXELS), (levels[cell] + 0.5) * ROW_PIXELS)
        for cell, column in columns.items()
    }


def _curve(points: Sequence[Point]) -> str:
    (first_x, first_y), *between, (last_x, last_y) = points
    straights = [(x, y + offset) for x, y in between for offset in (-LABEL_PIXELS, LABEL_PIXELS / 2)]
    stops = [(first_x, first_y + BOX_HEIGHT / 2), *straights, (last_x, last_y - BOX_HEIGHT / 2)]
    bends = (f"C{x} {(y + to_y) / 2} {to_x} {(y + to_y) / 2} {to_x} {to_y}" for (x, y), (to_x, to_y) in pairwise(stops))
    return f"M{stops[0][0]} {stops[0][1]}" + "".join(bends)
