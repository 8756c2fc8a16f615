"""`explore` and `quagent`."""

from __future__ import annotations

import math
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TextIO

from typer import Argument, Option

from battlebayes.cli import output
from battlebayes.cli.options import Csv, Force, Plot
from battlebayes.support.errors import InputError
from battlebayes.support.files import read_lines, replacing
from battlebayes.support.outputs import Output, animation, check_outputs, picture, table
from battlebayes.support.seeds import given_or_fresh
from sensors.commands.options import YAW_HELP, Animation, Out, parse_start
from sensors.commands.outputs import map_outputs, save_map, with_companions

if TYPE_CHECKING:
    from sensors.exploring.run import Exploration
    from sensors.quagent.client import QuagentClient

WORLD_HELP = "`arena`, a ROS map (.yaml), a MovingAI map or a text world."
NOISE_HELP = "The standard deviation of a range."
Start = Annotated[
    str | None,
    Option(metavar="X,Y[,YAW]", help=f"Where the agent starts. {YAW_HELP}", show_default="the world's"),
]
Energy = Annotated[
    float | None,
    Option(metavar="E", help="An agent's energy; `inf` is unlimited.", show_default="the world's"),
]
Seed = Annotated[
    int | None,
    Option(min=0, metavar="N", help="The same seed gives the same result.", show_default="a fresh one"),
]
Rays = Annotated[
    int, Option(metavar="N", help="The most rays that one request gets. An agent turns to cast more.")
]
Reach = Annotated[float | None, Option(metavar="D", help="How far rays go.", show_default="the world's")]
Dropout = Annotated[float, Option(metavar="P", help="The share of rays that return nothing.")]
Spurious = Annotated[float, Option(metavar="P", help="The share of rays that return early.")]


def explore(
    world: Annotated[
        str | None, Argument(metavar="WORLD", help=f"{WORLD_HELP} Optional with --server.")
    ] = None,
    explorer: Annotated[
        str, Option(metavar="NAME", help="columbus, vespucci, frontier or information.")
    ] = "information",
    until: Annotated[
        float | None,
        Option(metavar="COVERAGE", help="Stop once this share of the floor is mapped, such as 0.95."),
    ] = None,
    start: Start = None,
    saved: Annotated[
        Path | None,
        Option("--from", metavar="MAP", help="Begin with a saved map (.npz or .yaml) in the world's frame."),
    ] = None,
    resolution: Annotated[
        float | None,
        Option(metavar="D", help="The side of a cell.", show_default="the saved map's, the world's, or 16"),
    ] = None,
    energy: Energy = None,
    rays: Rays = 4,
    reach: Reach = None,
    noise: Annotated[float | None, Option(metavar="D", help=NOISE_HELP, show_default="1/16 cell")] = None,
    dropout: Dropout = 0.01,
    spurious: Spurious = 0.005,
    server: Annotated[
        str | None, Option(metavar="HOST[:PORT]", help="Drive an agent on this Quagent server.")
    ] = None,
    transcript: Annotated[
        Path | None,
        Option(metavar="FILE", help="With --server, save the conversation, which `map` can read."),
    ] = None,
    out: Out = None,
    plot: Plot = None,
    animate: Animation = None,
    seed: Seed = None,
    csv: Csv = None,
    force: Force = False,
) -> None:
    """Let an agent map a world that it knows only through its rays.

    The table has a row for each place where the agent stood. Lengths are in the world's own units.
    """
    import sensors

    files = map_outputs(out, [saved] if saved else [], resolution)
    check_outputs(
        *files,
        table(csv, "step,x,y,travel,coverage"),
        picture(plot),
        animation(animate),
        Output(transcript, "a Quagent transcript", _is_transcript),
        inputs=with_companions(Path(path) for path in (world, saved) if path),
        force=force,
    )
    if transcript and not server:
        raise InputError("--transcript needs --server")
    with ExitStack() as stack, output.progress("Exploring") as progress:
        run = sensors.explore(
            world,
            explorer,
            until=until,
            start=parse_start(start),
            rangefinder=sensors.Rangefinder(rays, reach, noise, dropout, spurious),
            energy=energy,
            resolution=resolution,
            saved=saved,
            agent=_connect(server, transcript, stack) if server else None,
            seed=seed,
            progress=progress,
        )
    for note in run.notes if server else [*run.notes, f"Seed: {run.seed}"]:
        output.say(note)
    _report(run)
    cells = run.grid.cell_map()
    output.say(cells.describe())
    save_map(run.grid, cells, files)
    output.save_table(run.to_frame(), csv)
    output.save_plot(run.plot, plot)
    output.save_animation(run.animate, animate)


def _connect(address: str, transcript: Path | None, stack: ExitStack) -> QuagentClient:
    from sensors.quagent.client import QuagentClient
    from sensors.quagent.protocol import PORT

    host, _, port = address.partition(":")
    if not host or (port and not (port.isdecimal() and len(port) <= 5)):
        raise InputError(f"--server takes HOST or HOST:PORT, not {address!r}")
    client = stack.enter_context(QuagentClient(host, int(port or PORT)))
    if transcript:
        client.transcript = stack.enter_context(_recording(transcript))
    return client


@contextmanager
def _recording(path: Path) -> Iterator[TextIO]:
    """A run that fails keeps its transcript too, which may tell why."""
    failure = None
    with replacing(path) as draft, draft.open("w", encoding="utf-8") as file:
        try:
            yield file
        except (InputError, KeyboardInterrupt) as error:
            failure = error
    if failure:
        raise failure


def _is_transcript(path: Path) -> bool:
    from sensors.quagent.protocol import parse

    return any(map(parse, islice(read_lines(path), 3)))


def _report(run: Exploration) -> None:
    output.say(f"{run.explorer} {run.outcome}, after {len(run.steps) - 1:,} steps.")
    figures = {
        "Travel": (run.travel, ",.1f"),
        "Coverage of the floor": (run.coverage, ".1%"),
        "Cells right": (run.accuracy, ".1%"),
        "Energy spent": (run.energy_spent, ",.0f"),
        "Doorways flagged": (len(run.doorways) or math.nan, ","),
        "Walks stopped by a wall": (run.bumps, ","),
    }
    for name, (value, form) in figures.items():
        if not math.isnan(value):
            output.say(f"{name}: {value:{form}}")


def quagent(
    world: Annotated[str, Argument(metavar="WORLD", help=WORLD_HELP)],
    host: Annotated[str, Option(metavar="ADDRESS", help="Where to listen. There is no login.")] = "127.0.0.1",
    port: Annotated[int, Option(metavar="N", help="The port to listen on; 0 takes any free one.")] = 33333,
    start: Start = None,
    energy: Energy = None,
    rays: Rays = 4,
    reach: Reach = None,
    noise: Annotated[float, Option(metavar="D", help=NOISE_HELP)] = 0,
    dropout: Dropout = 0,
    spurious: Spurious = 0,
    seed: Seed = None,
) -> None:
    """Serve a world by the Quagent text protocol, one agent for each connection."""
    import sensors

    rangefinder, seed = sensors.Rangefinder(rays, reach, noise, dropout, spurious), given_or_fresh(seed)
    server = sensors.QuagentServer(
        world, host, port, rangefinder=rangefinder, start=parse_start(start), energy=energy, seed=seed
    )
    try:
        output.say(f"Serving {server.world.name} on {host}:{server.port}. Ctrl-C stops.")
        for note in (*server.world.notes, f"Seed: {seed}"):
            output.say(note)
        output.say(f"Try `telnet {host} {server.port}`, then `ask rays 4`.")
        sys.stdout.flush()
        server.serve_forever()
    except KeyboardInterrupt:
        output.say("Stopped.")
    finally:
        server.server_close()
