"""The options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Option

RULES = (
    "A preset (classic, russian, sea8, sea9, sea10, salvo, 471) or a TOML file. "
    "For a turn-based game, FILE.py:Class or openspiel:NAME."
)
RulesName = Annotated[str, Option("--rules", metavar="RULES", help=RULES)]
OwnRules = Annotated[
    str | None,
    Option("--rules", metavar="FILE.py:Class", help="The run's own game, to show beliefs in its replays."),
]
StatedRules = Annotated[
    str | None, Option("--rules", metavar="RULES", help=RULES, show_default="the saved game's, or classic")
]
Seed = Annotated[int, Option(min=0, metavar="N", help="The same seed gives the same result.")]
FreshSeed = Annotated[
    int | None,
    Option(min=0, metavar="N", help="The same seed gives the same games.", show_default="a fresh one"),
]
Jobs = Annotated[
    int | None,
    Option(metavar="N", help="Worker processes. Their number changes no result.", show_default="all cores"),
]
Csv = Annotated[
    Path | None, Option(metavar="FILE", help="Also write the table to this file (.csv or .xlsx).")
]
Force = Annotated[bool, Option("--force", help="Replace files that this command would not have written.")]
Plot = Annotated[Path | None, Option(metavar="FILE", help="Also save a picture (.png, .svg or .pdf).")]
PriorName = Annotated[str | None, Option("--prior", metavar="FILE", help="A file from `fit`, or `human`.")]

SHOOTERS = "random, hunt, parity, density, greedy, bayes"
HIDERS = "uniform, edges, spread, clustered, cold, evasive"
UNDER_471 = "Under 471: bayes, greedy, peeker, copycat, bluffer, random."
UNDER_TAG = "Under tag: bayes, tuned, steer, timid, hero, herd, random."
BOTS = "A bot is file.py:Class, a command such as 'node bot.js', or a players file (.csv)."
TimeLimit = Annotated[
    float | None,
    Option(metavar="SECONDS", help="The processor time that a bot may use for an answer.", show_default="2"),
]
MemoryLimit = Annotated[
    int | None,
    Option(metavar="MB", help="The memory that a bot and its children may hold.", show_default="1024"),
]
