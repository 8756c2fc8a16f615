"""Matches of 200 games against `density`, with and without the evasive hider."""

from pathlib import Path
from tempfile import TemporaryDirectory

from common import on_all_cores, scaled, show

from battlebayes import run_tournament
from battlebayes.belief.intervals import rate_interval

GAMES = 200


def wins(player: str, seed: int) -> int:
    with TemporaryDirectory() as folder:
        run = run_tournament([player, "density"], GAMES, seed=seed, jobs=1, out=Path(folder, "run"))
        return int((run.games.winner == player).sum())


def row(player: str) -> list[object]:
    won = on_all_cores(wins, [(player, seed) for seed in range(scaled(4))])
    low, high = rate_interval(sum(won), GAMES * len(won))
    return [
        player,
        len(won),
        f"{sum(won) / (GAMES * len(won)):.1%} ({low:.1%} to {high:.1%})",
        f"{min(won) / GAMES:.1%}",
    ]


if __name__ == "__main__":
    show(
        ["against density", "matches", "games won", "worst match"],
        map(row, ("greedy", "bayes+uniform", "bayes")),
    )
