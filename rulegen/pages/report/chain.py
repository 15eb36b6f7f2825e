"""Lay out how lets and decisions feed each other, in layers from top to bottom."""

from dataclasses import dataclass
from itertools import accumulate, pairwise

from rulegen.model import Decision, Let, Program

MAX_STEPS = 12
MAX_BOXES = 4  # side by side
_PASSAGE = 0.12  # the width of a line that passes through a layer, as a share of a box's


@dataclass(frozen=True)
class Box:
    """With no statement, it is the passage of a line to a later layer."""

    statement: Let | Decision | None
    inputs: tuple[str, ...]
    is_fed: bool
    width: float


@dataclass(frozen=True)
class Layer:
    boxes: tuple[Box, ...]
    links: tuple[tuple[float, float], ...]  # from a box of the layer above to one here, by their centres


def chain_of(program: Program) -> list[Layer]:
    """Nothing for a file with one step, which needs no picture, or with more than a picture can show."""
    steps = {each.name: each for each in program.statements if isinstance(each, Let | Decision)}
    if not 1 < len(steps) <= MAX_STEPS:
        return []
    sources = {name: [read for read in step.reads if read in steps] for name, step in steps.items()}
    # Each step stands just above its first reader, which keeps lines short.
    heights = dict.fromkeys(steps, 0)
    last_read = dict.fromkeys(steps, len(steps))
    for name in reversed(steps):
        for source in sources[name]:
            heights[source] = max(heights[source], heights[name] + 1)
            last_read[source] = min(last_read[source], heights[name])

    layers, above = [], dict[str, float]()
    for height in range(max(heights.values()), -1, -1):
        feeds = {name: sources[name] for name in steps if heights[name] == height}
        feeds |= {name: [name] for name in above if last_read[name] < height}
        # A box goes under the mean of what feeds it, so that few lines cross.
        order = sorted(feeds, key=lambda name: _mean([above[source] for source in feeds[name]]))
        weights = [1.0 if heights[name] == height else _PASSAGE for name in order]
        widths = [weight / sum(weights) for weight in weights]
        edges = pairwise(accumulate(widths, initial=0.0))
        centres = {name: (left + right) / 2 for name, (left, right) in zip(order, edges, strict=True)}
        boxes = tuple(
            Box(steps[name], tuple(n for n in steps[name].reads if n not in steps), bool(feeds[name]), width)
            if heights[name] == height
            else Box(None, (), False, width)
            for name, width in zip(order, widths, strict=True)
        )
        layers.append(Layer(boxes, tuple((above[s], centres[name]) for name in order for s in feeds[name])))
        above = centres
    is_wide = any(sum(box.statement is not None for box in layer.boxes) > MAX_BOXES for layer in layers)
    return [] if is_wide else layers


def _mean(centres: list[float]) -> float:
    return sum(centres) / len(centres) if centres else 1.0
