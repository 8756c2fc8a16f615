"""A game, ready to be set on a layout."""

from __future__ import annotations

from pathlib import Path

from battlebayes.support.files import PathLike, read_text
from learning.yolo.vgdl.description import Description
from learning.yolo.vgdl.level import Level


class Game(Description):
    """The rules of a grid game, from their description in VGDL."""

    @classmethod
    def load(cls, path: PathLike) -> Game:
        """Read a description. It is only parsed, never evaluated."""
        return cls(read_text(path), Path(path).stem, str(path))

    def level(self, layout: str, source: str = "level") -> Level:
        """The game on a layout, which has a character for each cell."""
        return Level(self, layout, source)

    def load_level(self, path: PathLike) -> Level:
        """The game on the layout in a file. `level.start(seed)` gives its first state."""
        return self.level(read_text(path), str(path))
