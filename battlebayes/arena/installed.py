"""What installed packages add to the arena through entry points, so that it imports no game."""

from importlib.metadata import EntryPoint, entry_points

GAMES = "battlebayes.games"
"""By its name for `--rules`: a game's class, which takes its rules as a dict."""
RUNS = "battlebayes.runs"
"""By a family of games: the subclass of `Run` that adds their own frames."""


def installed(group: str) -> dict[str, EntryPoint]:
    return {point.name.casefold(): point for point in entry_points(group=group)}
