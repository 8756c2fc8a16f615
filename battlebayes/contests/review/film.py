"""A game as an animation: the belief before each shot, with the shot and the best cell marked."""

from collections.abc import Iterator

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from PIL import Image

from battlebayes.contests.review.judging import Shot, judge, mixture_of
from battlebayes.contests.review.replay import Side, volleys
from battlebayes.inference import FleetBelief, display
from battlebayes.priors import FleetPrior
from battlebayes.support.animation import write_gif
from battlebayes.support.files import PathLike
from battlebayes.support.progress import Progress

MILLISECONDS = 900
INCHES, DOTS_AN_INCH = (6.4, 6.9), 90
FIRED, BEST = "#000000", "#00875a"


def write_film(
    side: Side, path: PathLike, prior: FleetPrior | PathLike | None = None, progress: Progress | None = None
) -> None:
    """Save one player's game as a GIF, with a frame for each shot or salvo, and one for the end."""
    mixture = mixture_of(prior, side.rules)
    played, shots = list(volleys(side, mixture)), judge(side, mixture)

    def frames() -> Iterator[Image.Image]:
        for done, volley in enumerate(played, start=1):
            own = [next(shots) for _ in volley.moves]
            yield _frame(volley.before, own, _caption(own))
            if progress:
                progress(done, len(played))
        yield _frame(played[-1].after[-1], [], f"After {own[-1].shot} shots\n{own[-1].entropy:.1f} bits left")

    write_gif(frames(), path, MILLISECONDS)


def _caption(shots: list[Shot]) -> str:
    first, hits = shots[0], sum(shot.result != "miss" for shot in shots)
    start = f"{first.player}, turn {first.turn}" if first.player else f"Turn {first.turn}"
    if len(shots) > 1:
        expected = sum(shot.probability for shot in shots)
        what = f"{hits} of {len(shots)} shots hit, where {expected:.1f} were expected"
    else:
        what = f"{first.cell} at {display.per_cent(first.probability)}%: {first.result}"
    mistake = next((shot.mistake for shot in shots if shot.mistake), "")
    return f"{start}. {what}\n{f'Mistake: {mistake}. ' * bool(mistake)}{shots[-1].entropy:.1f} bits left"


def _frame(belief: FleetBelief, shots: list[Shot], caption: str) -> Image.Image:
    canvas = FigureCanvasAgg(Figure(INCHES, DOTS_AN_INCH))
    ax = canvas.figure.add_axes((0.06, 0.1, 0.9, 0.77))
    display.draw_board(belief.grid(), belief.marked_shots(), caption, ax)
    ax.set_xlabel(f"{display.legend(belief.shots)}\nblack: the shot;  dashed green: a likelier cell", size=9)
    for shot in shots:
        _outline(ax, belief, shot.best_cell, BEST, "--")
        _outline(ax, belief, shot.cell, FIRED, "-")
    canvas.draw()
    return Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")


def _outline(ax: Axes, belief: FleetBelief, cell: str, colour: str, line: str) -> None:
    row, col = divmod(belief.rules.cell(cell), belief.rules.cols)
    ax.add_patch(Rectangle((col - 0.5, row - 0.5), 1, 1, fill=False, ec=colour, ls=line, lw=3, clip_on=False))
