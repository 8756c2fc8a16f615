"""Pictures of play, in plain shapes: a type's shape shows its category, and a key names the colours."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np
from PIL import Image, ImageColor, ImageDraw, ImageFont

from battlebayes.support.animation import write_gif
from battlebayes.support.files import PathLike
from learning.yolo.episode import Episode
from learning.yolo.observation import SEEN, Observation

if TYPE_CHECKING:
    from matplotlib.axes import Axes

WIDEST, CELL, LINE = 720, 36, 20
PAPER, MARGIN, INK, WALL, FLOOR = "#f5f1e4", "#ffffff", "#222222", "#6b6b6b", "#ece8dc"
PALETTE = (
    "steelblue",
    "darkorange",
    "seagreen",
    "crimson",
    "mediumpurple",
    "sienna",
    "orchid",
    "olive",
    "darkturquoise",
    "lightsteelblue",
    "burlywood",
    "lightgreen",
    "salmon",
    "thistle",
    "rosybrown",
)
FRAME_MILLISECONDS = 90
MAX_FRAMES = 500
"""Longer episodes skip ticks evenly."""


class Painter:
    def __init__(self, episode: Episode, all_types: bool = False) -> None:
        """Unless for `all_types`, only those that the episode meets get a colour and a place in the key."""
        self.level, game, first = episode.level, episode.level.game, episode.states[0]
        self.cell = max(min(CELL, WIDEST // max(self.level.width, self.level.height)), 3)
        self._font = ImageFont.load_default(13)
        self._names, self._categories = game.legend.names, game.legend.categories
        met = {kind for state in episode.states for kind in np.unique(state.kinds).tolist()}
        shown = [self._names.index(name) for name in game.order if not game.sprites[name].given["invisible"]]
        self._depth = {
            kind: (self._categories[kind] == "avatar", depth)
            for depth, kind in enumerate(shown)
            if all_types or kind in met
        }
        numbers = np.bincount(first.kinds, minlength=len(self._names))
        self._colours: dict[int, str] = {}
        for at, kind in enumerate(self._depth):
            named = str(game.sprites[self._names[kind]].given["color"]).lower()
            usual = (
                PALETTE[at % len(PALETTE)]
                if named not in ImageColor.colormap or named in self._colours.values()
                else named
            )
            floor = (
                numbers[kind] > 0.75 * self.level.width * self.level.height
                and self._categories[kind] == "static"
            )
            self._colours[kind] = FLOOR if floor else WALL if kind == 0 else usual
        self.width = max(self.level.width * self.cell, 340)
        self._key = list(self._lay_out_key())
        self.height = (
            max((y for _, _, y in self._key), default=LINE + self.level.height * self.cell) + LINE + 2
        )

    def _lay_out_key(self) -> Iterator[tuple[int, int, int]]:
        x, y = 4, LINE + self.level.height * self.cell + 6
        for kind in self._depth:
            length = 30 + int(self._font.getlength(self._names[kind]))
            x, y = (4, y + LINE) if x > 4 and x + length > self.width else (x, y)
            yield kind, x, y
            x += length

    def _shape(self, pen: ImageDraw.ImageDraw, kind: int, x: float, y: float, size: int) -> None:
        category, colour, centre = self._categories[kind], self._colours[kind], (x + size / 2, y + size / 2)
        inner = (x + size * 0.12, y + size * 0.12, x + size * 0.88, y + size * 0.88)
        if category == "static":
            pen.rectangle((x, y, x + size - 1, y + size - 1), colour)
        elif category == "portal":
            pen.rectangle(inner, outline=colour, width=max(size // 6, 1))
        elif category == "movable":
            pen.rounded_rectangle(inner, size // 6, colour, INK)
        elif category == "avatar":
            pen.ellipse(inner, colour, INK, max(size // 12, 1))
        else:
            corners, radius = {"npc": (3, 0.5), "resource": (4, 0.34)}.get(category or "", (8, 0.2))
            pen.regular_polygon((*centre, size * radius), corners, 45 * (corners == 4), colour, INK)

    def paint(self, state: Observation) -> Image.Image:
        picture = Image.new("RGB", (self.width, self.height), PAPER)
        pen, scale = ImageDraw.Draw(picture), self.cell / self.level.block
        rows = [row for row in state.sprites[SEEN][1 - state.alive :].tolist() if row[1] in self._depth]
        for _, kind, x, y in sorted(rows, key=lambda row: self._depth[row[1]]):
            self._shape(pen, kind, round(x * scale), LINE + round(y * scale), self.cell)
        x, y = ((part + 0.5) * self.cell for part in state.position)
        if state.alive and any(state.facing):
            pen.line(
                (
                    x,
                    LINE + y,
                    x + state.facing[0] * self.cell / 2,
                    LINE + y + state.facing[1] * self.cell / 2,
                ),
                INK,
                3,
            )
        pen.rectangle((0, 0, self.width, LINE - 1), MARGIN)
        pen.rectangle((0, LINE + self.level.height * self.cell, self.width, self.height), MARGIN)
        pen.rectangle((self.level.width * self.cell, 0, self.width, self.height), MARGIN)
        amounts = {
            "tick": state.tick,
            "score": state.score,
            **({"health": state.health} if state.health else {}),
            **state.inventory,
        }
        words = [f"{name} {amount:g}" for name, amount in amounts.items()] + [state.outcome.upper()] * (
            state.outcome != "running"
        )
        pen.text((4, 2), "   ".join(words), INK, self._font)
        for kind, x, y in self._key:
            self._shape(pen, kind, x, y, 14)
            pen.text((x + 18, y - 1), self._names[kind], INK, self._font)
        return picture


def animate(episode: Episode, path: PathLike) -> None:
    painter, states = Painter(episode), episode.states
    ticks = np.unique(np.linspace(0, len(states) - 1, MAX_FRAMES).round().astype(int)).tolist()
    frames = (painter.paint(states[tick]).quantize(64, dither=Image.Dither.NONE) for tick in ticks)
    write_gif(frames, path, FRAME_MILLISECONDS)


def plot(episode: Episode, ax: Axes | None) -> Axes:
    from matplotlib import pyplot

    painter, end = Painter(episode), episode.states[-1]
    ax = ax or pyplot.subplots(figsize=(7, 0.5 + 7 * painter.height / painter.width), layout="constrained")[1]
    ax.imshow(painter.paint(episode.states[0]))
    x, y = (np.array([state.position for state in episode.states]).T + 0.5) * painter.cell
    ax.plot(x, y + LINE, color=INK, marker="X", markevery=[-1], markersize=10, alpha=0.8)
    ax.set_title(
        f"{episode.level.legend.game}: {end.outcome} at tick {end.tick}, score {end.score:g}",
        parse_math=False,
    )
    ax.set_axis_off()
    return ax
