"""Progress bars, tables, boards and pictures for the terminal."""

from __future__ import annotations

import io
import logging
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rich import box
from rich.console import Console
from rich.progress import MofNCompleteColumn
from rich.progress import Progress as Bar
from rich.table import Table
from rich.text import Text

from battlebayes.support.pictures import write_picture
from battlebayes.support.progress import Progress
from battlebayes.support.tables import write_table

if TYPE_CHECKING:
    import pandas as pd

    from battlebayes.game import Move
    from battlebayes.inference import FleetBelief

BEST_SHOWN = 5


class _Notice(logging.Handler):
    """Says once that kernels are compiling."""

    def emit(self, record: logging.LogRecord) -> None:
        print(f"{record.getMessage()}...", file=sys.stderr)
        self.setLevel(logging.CRITICAL)


def set_up_terminal() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")  # A name that the terminal cannot show must stop nothing.
    compiling = logging.getLogger("battlebayes.compiling")
    compiling.handlers = [_Notice()]
    compiling.setLevel(logging.INFO)


def say(text: str | Text | Table = "") -> None:
    Console(markup=False, highlight=False, emoji=False, soft_wrap=not isinstance(text, Table)).print(text)


@contextmanager
def progress(what: str) -> Iterator[Progress]:
    """A bar on a terminal; in a log, a line for each tenth."""
    console = Console(stderr=True, highlight=False)
    columns = *Bar.get_default_columns(), MofNCompleteColumn()
    with Bar(*columns, console=console, transient=True, disable=not console.is_terminal) as bar:
        task, reported = bar.add_task(what, total=None), 0

        def report(done: int, total: int) -> None:
            nonlocal reported
            bar.update(task, completed=done, total=total)
            if not console.is_terminal and 10 * done // total > reported:
                reported = 10 * done // total
                console.print(f"{what}: {done:,} of {total:,}")

        try:
            yield report
        except (KeyboardInterrupt, SystemError) as error:
            if not _is_interrupt(error):
                raise
            console.print("Interrupted.", *getattr(error, "__notes__", ()), markup=False, soft_wrap=True)
            raise SystemExit(130) from None


def _is_interrupt(error: BaseException | None) -> bool:
    """Ctrl-C while a kernel returns reaches Python as the cause of a SystemError."""
    return error is not None and (isinstance(error, KeyboardInterrupt) or _is_interrupt(error.__cause__))


def show_table(columns: Mapping[str, Iterable[object]]) -> None:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False)
    for position, name in enumerate(columns):
        table.add_column(name, justify="right" if position else "left", overflow="fold")
    for row in zip(*columns.values(), strict=True):
        table.add_row(*(Text(str(value)) for value in row))
    say(table)


def show_board(grid: pd.DataFrame, moves: Sequence[Move] = ()) -> None:
    from battlebayes.inference import display

    say("  " + "".join(f"{col:>3} " for col in grid.columns))
    for name, *row in zip(
        grid.index, display.labels(grid, moves), *display.colours(grid, moves), strict=True
    ):
        cells = [(f"{label:>3} ", f"{ink} on {paper}") for label, paper, ink in zip(*row, strict=True)]
        say(Text.assemble(f"{name:<2}", *cells))
    say(display.legend(moves))


def show_belief(belief: FleetBelief) -> None:
    with progress("Solving"):
        headline, table = belief.describe(), belief.to_frame()
    say(headline)
    show_board(belief.grid(), belief.marked_shots())
    unshot = table.drop(index=[move.cell for move in belief.shots]).round(9)
    best = unshot[unshot.probability > 0].nlargest(BEST_SHOWN, "probability")
    likeliest = ", ".join(f"{row.cell} {row.probability:.1%}" for row in best.itertuples())
    say(f"Likeliest cells: {likeliest}" if likeliest else "The whole fleet is sunk.")


def show_errors(by_player: Mapping[str, Iterable[Mapping[str, Any]]]) -> None:
    for name, errors in by_player.items():
        for error in errors:
            say(f"{name}: {error['kind']} in {error['count']:,} of its games: {error['summary']}")


def prompt(question: str = "") -> str | None:
    """A typed line, or None if the person leaves."""
    try:
        typed = input(f"{question}> ").strip()
    except (EOFError, KeyboardInterrupt):
        say()
        return None
    return None if typed.casefold() in ("quit", "q", "exit") else typed


def save_table(frame: pd.DataFrame, path: Path | None) -> None:
    if path:
        write_table(frame, path)
        say(f"Wrote {path}")


def save_plot(draw: Callable[[], object], path: Path | None) -> None:
    if path:
        from matplotlib import pyplot

        draw()
        write_picture(pyplot.gcf(), path)
        pyplot.close()
        say(f"Wrote {path}")


def save_animation(animate: Callable[[Path], object], path: Path | None) -> None:
    if path:
        with progress("Animating"):
            animate(path)
        say(f"Wrote {path}")
