"""A game as a GIF. Frames are drawn with Pillow, which is many times faster than a plotting library."""

import math

from PIL import Image, ImageDraw

from battlebayes.support.animation import write_gif
from battlebayes.support.files import PathLike
from learning.tag.game.records import STATE, X, Y
from learning.tag.game.rules import COLOURS, FREE, FROZEN, WHISTLES_A_SECOND
from learning.tag.game.simulation import Game

PALE = ("#f0c4ca", "#b0d8de")
SIDE, CAPTION, SMOOTHING = 400, 24, 2
TRAIL, MOST_FRAMES = 12, 400


def draw_frame(game: Game, tick: int) -> Image.Image:
    rules, scene = game.rules, game.scenes[tick]
    scale = SMOOTHING * SIDE / max(rules.width, rules.height)
    width, height = round(rules.width * scale), round(rules.height * scale)
    image = Image.new("RGB", (max(width, SMOOTHING * SIDE // 2), height + SMOOTHING * CAPTION), "white")
    pen, radius = ImageDraw.Draw(image), max(rules.reach * scale / 2, 2 * SMOOTHING)
    trails = game.scenes[max(tick - TRAIL, 0) : tick + 1].swapaxes(0, 1)
    points = [[(row[X] * scale, height - row[Y] * scale) for row in trail] for trail in trails]
    states = scene[:, STATE].astype(int)
    for trail, state in zip(points, states, strict=True):
        pen.line(trail, PALE[min(state, FREE)], 2 * SMOOTHING)
    for (*_, (x, y)), state in zip(points, states, strict=True):
        pen.ellipse((x - radius, y - radius, x + radius, y + radius), COLOURS[state])
    pen.rectangle((0, 0, width - 1, height), outline="#444444", width=SMOOTHING)
    caption = f"{tick / WHISTLES_A_SECOND:.1f} s     {(states == FROZEN).sum()} of {rules.free} frozen"
    pen.text((4 * SMOOTHING, height + 5 * SMOOTHING), caption, "#444444", font_size=13 * SMOOTHING)
    return image.reduce(SMOOTHING)


def animate(game: Game, path: PathLike) -> None:
    """In real time. A long game skips ticks to keep the file small."""
    every = math.ceil((game.tick + 1) / MOST_FRAMES)
    ticks = [*range(0, game.tick, every), game.tick]
    frames = (draw_frame(game, tick).quantize(32, Image.Quantize.FASTOCTREE) for tick in ticks)
    write_gif(frames, path, 1000 * every // WHISTLES_A_SECOND)
