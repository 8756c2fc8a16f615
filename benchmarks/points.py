"""Battleship 471: scores alone, wins against each sparring partner, and what each part of bayes is worth."""

import time
from collections.abc import Iterator

import numpy as np
from common import on_all_cores, scaled, show

from battlebayes import Rules, run_solo
from battlebayes.belief.intervals import mean_interval, rate_interval
from battlebayes.game import Move
from battlebayes.players import make_hider
from battlebayes.players.battleship471 import make_contestant, play
from battlebayes.players.battleship471.bayes import Bayes

RULES = Rules.load("471")
PARTNERS = {"greedy": 300, "peeker": 300, "copycat": 300, "bluffer": 100, "random": 100}
"""With the games for each switched-off part. Little is at stake against the last two."""
GAMES, GENERATOR_GAMES = 1000, 60


class TimedBayes(Bayes):
    seconds, decisions = 0.0, 0

    def actions(self) -> Iterator[Move]:
        start = time.process_time()
        for action in super().actions():
            self.seconds += time.process_time() - start
            self.decisions += 1
            yield action
            start = time.process_time()
        self.seconds += time.process_time() - start


def match(partner: str, games: int, without: tuple[str, ...], generator: str) -> np.ndarray:
    """For each game: bayes's score, lead, and milliseconds a decision. Every match has the same boards."""
    bayes, other = TimedBayes(RULES, without=without), make_contestant(partner, RULES)
    hider, rows = make_hider(generator, RULES), []
    for game in range(scaled(games)):
        seat, (bayes.seconds, bayes.decisions) = game % 2, (0.0, 0)
        fleet, players = (
            hider.hide(np.random.default_rng([1, game])),
            [other, bayes] if seat else [bayes, other],
        )
        scores = play(fleet, players, np.random.SeedSequence([2, game])).scores
        rows.append(
            (scores[seat], scores[seat] - scores[1 - seat], 1000 * bayes.seconds / max(bayes.decisions, 1))
        )
    return np.array(rows)


def wins(partner: str, games: np.ndarray) -> list[object]:
    won = (games[:, 1] > 0).sum()
    low, high = rate_interval(won, len(games))
    return [partner, f"{won / len(games):.1%} ({low:.1%} to {high:.1%})", *map(mean_interval, games.T)]


if __name__ == "__main__":
    field = {"greedy": 1000, "peeker": 400, "bayes": 2000}
    rows = (
        [name, scaled(n), mean_interval(run_solo(name, scaled(n), rules=RULES, seed=1).score)]
        for name, n in field.items()
    )
    show(["alone", "games", "score"], rows)

    whole = dict(
        zip(PARTNERS, on_all_cores(match, [(name, GAMES, (), "uniform") for name in PARTNERS]), strict=True)
    )
    show(
        ["bayes against", "games won", "score", "lead", "ms a decision"],
        (wins(*own) for own in whole.items()),
    )

    worth = {}
    for part in ("model", "buffer", "blocks"):
        results = on_all_cores(match, [(name, games, (part,), "uniform") for name, games in PARTNERS.items()])
        worth[part] = [whole[name][: len(own)] - own for name, own in zip(PARTNERS, results, strict=True)]
    tasks = [
        (name, GENERATOR_GAMES, without, "edges") for name in PARTNERS for without in ((), ("generator",))
    ]
    results = on_all_cores(match, tasks)
    worth["generator (edges)"] = [on - off for on, off in zip(results[::2], results[1::2], strict=True)]
    for column, title in ((1, "worth in lead"), (0, "worth in own score")):
        show(
            [title, *PARTNERS],
            ([part, *(mean_interval(own[:, column]) for own in gains)] for part, gains in worth.items()),
        )
