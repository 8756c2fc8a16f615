"""Finding the error in what a failed bot printed, and telling one of its bugs from another."""

import re
import sysconfig
from collections.abc import Mapping
from pathlib import Path
from traceback import FrameSummary, format_list
from typing import Any, NamedTuple

KEPT_CHARACTERS = 2000
"""Of a bot's output, with each fault."""
LONGEST_MESSAGE = 200
MOST_ERRORS = 20
"""Told apart for one bot. Any more are counted together."""

_PYTHON_FRAME = re.compile(r'^ *File "(.+)", line (\d+)(?:,? in (.+))?$', re.MULTILINE)
_UNINDENTED = re.compile(r"^\S.*", re.MULTILINE)
_ERROR = re.compile(
    r"^(?![ \t]+at ).*(?:Error\b|Exception\b|\bpanic|\b[Ff]atal\b|what\(\)|Assertion ).*(?:(?<=:)\n.*)?",
    re.MULTILINE,
)
"""As Node.js, Java, Go, Rust, Ruby and C++ announce one. A line that ends in a colon goes on in the next."""
_PLACE = re.compile(r"^(?!.*(?:\bnode:|java\.base/|/runtime/)).*?([\w-]+\.[a-z]+):(\d+)", re.MULTILINE)
_PARTICULARS = re.compile(r"""(answer '[^']*')|'[^']*'|"[^"]*"|-?\b\w*\d[\w.]*""")
"""The values, cells and numbers by which one bug's messages differ. The question that was asked is none."""
_RUNTIME = (str(Path(__file__).parents[2]), sysconfig.get_path("stdlib"), "<frozen")


class Diagnosis(NamedTuple):
    message: str
    place: str = ""
    offset: int | None = None
    """Of the message in the output."""

    def __str__(self) -> str:
        return f"{self.message} ({self.place})" if self.place else self.message


def diagnose(fault: Mapping[str, str]) -> Diagnosis:
    """What went wrong, in one line.

    >>> output = "RangeError: no target\\n    at next (/home/ann/bot.js:6:31)\\n\\nNode.js v20.19.2"
    >>> print(diagnose({"kind": "crash", "reason": "exited with status 1", "output": output}))
    RangeError: no target (bot.js, line 6)
    """
    output, reason = fault["output"], fault["reason"]
    if fault["kind"] != "crash" or not output or re.search(r"status 0 |signal (?!6 )", reason):
        return Diagnosis(reason)
    frames, place = list(_PYTHON_FRAME.finditer(output)), ""
    if frames and (error := _UNINDENTED.search(output, frames[-1].end())):
        own = own_frames(output)
        place = _place(own[-1].filename, own[-1].lineno) if own else ""
    elif error := next(reversed(list(_ERROR.finditer(output))), None):
        below = _PLACE.search(output, error.end())
        place = _place(*below.groups()) if below else ""
    else:
        return Diagnosis(output.rpartition("\n")[2].strip()[:LONGEST_MESSAGE])
    return Diagnosis(" ".join(error[0].split())[:LONGEST_MESSAGE], place, error.start())


def excerpt(fault: Mapping[str, str]) -> str:
    """The end of the output, or the part around the error if a long stack trace follows that."""
    output, offset = fault["output"], diagnose(fault).offset
    return output[: None if offset is None else offset + KEPT_CHARACTERS // 2][-KEPT_CHARACTERS:]


def own_frames(output: str) -> list[FrameSummary]:
    """The author's frames in Python's tracebacks, outermost first; failing those, a library's."""
    found = [(file, int(line), name) for file, line, name in _PYTHON_FRAME.findall(output)]
    if "most recent call first" in output:  # From faulthandler, which also escapes all but ASCII.
        found = [(file.encode().decode("unicode_escape"), line, name) for file, line, name in found[::-1]]
    installed = [frame for frame in found if "-packages" in frame[0] and not frame[0].startswith(_RUNTIME[0])]
    own = [frame for frame in found if frame not in installed and not frame[0].startswith(_RUNTIME)]
    return [FrameSummary(*frame, lookup_line=False) for frame in own or installed]


def where_stuck(interrupted: str) -> tuple[str, str]:
    """From what a bot printed at Ctrl-C: a few words for the fault's reason, and a stack for its output."""
    if not (frames := own_frames(interrupted)[-5:]):
        return "", ""
    last = frames[-1]
    return (
        f"; it was stuck in {last.name} ({_place(last.filename, last.lineno)})",
        "\nIt was stuck at:\n" + "".join(format_list(frames)),
    )


def count_fault(counts: dict[str, dict[str, Any]], fault: Mapping[str, str], **first: object) -> None:
    """Count a fault with those of the same error.

    An entry holds the `count`, and the first fault with its one-line `summary` and the details in `first`.
    """
    diagnosis = diagnose(fault)
    pattern = _PARTICULARS.sub(lambda found: found[1] or "_", diagnosis.message)
    key, summary = f"{fault['kind']} {pattern} {diagnosis.place}", str(diagnosis)
    if key not in counts and len(counts) >= MOST_ERRORS:
        key, summary = fault["kind"], f"other errors, such as {summary}"
    counts.setdefault(key, {"count": 0, **first, **fault, "summary": summary})["count"] += 1


def _place(file: str, line: object) -> str:
    return f"{Path(file).name}, line {line}"
