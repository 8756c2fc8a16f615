"""Saving a figure, with the mark by which a command knows its own."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from battlebayes.support.files import PathLike, replacing
from battlebayes.support.outputs import PICTURE_MARK

if TYPE_CHECKING:
    from matplotlib.figure import Figure

DOTS_AN_INCH = 130


def write_picture(figure: Figure, path: PathLike) -> None:
    with replacing(path) as draft:
        kind, mark = Path(path).suffix.lower().lstrip("."), PICTURE_MARK.get()
        if kind in ("jpg", "jpeg"):
            figure.savefig(draft, format=kind, dpi=DOTS_AN_INCH, pil_kwargs={"comment": mark})
        else:
            figure.savefig(draft, format=kind, dpi=DOTS_AN_INCH, metadata={"Creator": mark})
