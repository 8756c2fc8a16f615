"""The options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Option

RulesName = Annotated[
    str, Option("--rules", metavar="RULES", help="A preset (classic, russian, 471) or a TOML file.")
]
Seed = Annotated[int, Option(min=0, metavar="N", help="The same seed gives the same result.")]
Jobs = Annotated[int | None, Option(metavar="N", help="Worker processes.", show_default="all cores")]
Csv = Annotated[Path | None, Option(metavar="FILE", help="Also write the table to this CSV file.")]
Plot = Annotated[Path | None, Option(metavar="FILE", help="Also save a picture (.png, .svg or .pdf).")]
PriorName = Annotated[str | None, Option("--prior", metavar="FILE", help="A file from `fit`, or `human`.")]
