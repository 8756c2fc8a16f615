"""A picture of what each type did to the avatar."""

from collections import Counter
from collections.abc import Callable

import numpy as np
from matplotlib import pyplot
from matplotlib.axes import Axes

from learning.yolo.knowledge.learn.effects import Effect, Stage
from learning.yolo.knowledge.learn.rulebook import Rulebook
from learning.yolo.knowledge.report import name_of

CONSEQUENCES: dict[str, Callable[[Effect], bool]] = {
    "kills": lambda effect: effect.dies,
    "vanishes": lambda effect: effect.removes,
    "is pushed": lambda effect: effect.pushes,
    "moves\nthe avatar": lambda effect: effect.carries or effect.exit >= 0,
    "changes\nthe avatar": lambda effect: bool(effect.gains) or effect.becomes >= 0,
    "scores": lambda effect: effect.score > 0,
}


def _shares(model: Rulebook, avatar: int, kind: int) -> list[float]:
    """Of the moves that were blocked, and of the meetings that had each consequence."""

    def share(test: Callable[[Effect], bool], *stages: Stage) -> float:
        rules = filter(None, (model.rules.get((stage, avatar, kind)) for stage in stages))
        totals = sum((rule.totals for rule in rules), Counter[Effect]())
        return sum(count for effect, count in totals.items() if test(effect)) / max(totals.total(), 1)

    return [
        share(lambda effect: effect.blocks, Stage.BLOCK),
        *(share(test, Stage.TOUCH, Stage.BUMP) for test in CONSEQUENCES.values()),
    ]


def plot(model: Rulebook, ax: Axes | None) -> Axes:
    pairs = [
        (avatar, kind)
        for avatar in model.avatars
        for kind in range(model.edge + 1)
        if model.has_met(avatar, kind)
    ]
    columns = ["blocks", *CONSEQUENCES]
    shares = np.array([_shares(model, *pair) for pair in pairs]).reshape(-1, len(columns))
    ax = ax or pyplot.subplots(figsize=(7, 2 + 0.3 * len(pairs)), layout="constrained")[1]
    ax.pcolormesh(shares, cmap="Blues", vmin=0, vmax=1, edgecolors="0.9", linewidth=0.5)
    for (row, column), share in np.ndenumerate(shares):
        if share >= 0.005:
            colour = "w" if share > 0.6 else "k"
            ax.text(column + 0.5, row + 0.5, f"{share:.0%}", ha="center", va="center", color=colour)
    labels = [
        f"{name_of(model, avatar)} + " * (len(model.avatars) > 1) + name_of(model, kind)
        for avatar, kind in pairs
    ]
    ax.set_xticks(np.arange(len(columns)) + 0.5, columns, fontsize=9)
    ax.set_yticks(np.arange(len(pairs)) + 0.5, labels, parse_math=False)
    ax.set_ylim(max(len(pairs), 1), 0)
    ax.set_title(f"{model.legend.game}: what each type did to the avatar", parse_math=False)
    return ax
