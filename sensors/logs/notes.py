"""What a reader left out or assumed, for the user to know."""

from collections.abc import Iterator
from pathlib import Path

from battlebayes.support.files import CutShort, read_lines


class Notes(list[str]):
    def add(self, text: str) -> None:
        """Once, since a log is read many times."""
        if text not in self:
            self.append(text)


def log_lines(path: Path, notes: Notes) -> Iterator[tuple[int, str]]:
    """Each line's number and text. A compressed log that was cut short loses only its end."""
    number = 0
    try:
        for number, line in enumerate(read_lines(path, log=True), start=1):
            yield number, line
    except CutShort:
        if not number:
            raise
        notes.add(f"The file is cut short; read it up to line {number:,}.")
