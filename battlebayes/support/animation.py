"""Saving frames as a GIF."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from battlebayes.support.errors import one_of
from battlebayes.support.files import PathLike, replacing
from battlebayes.support.outputs import PICTURE_MARK

if TYPE_CHECKING:
    from PIL.Image import Image

LAST_FRAME_MILLISECONDS = 2000


def write_gif(frames: Iterable[Image], path: PathLike, milliseconds: int) -> None:
    """A loop that shows each frame for `milliseconds`, and rests on the last."""
    one_of("kind of animation", Path(path).suffix, [".gif"])
    first, *rest = frames
    duration = [milliseconds] * len(rest) + [LAST_FRAME_MILLISECONDS] if rest else LAST_FRAME_MILLISECONDS
    with replacing(path) as draft:
        first.save(
            draft,
            "GIF",
            save_all=True,
            append_images=rest,
            duration=duration,
            loop=0,
            comment=PICTURE_MARK.get(),
        )
