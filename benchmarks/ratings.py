"""How often the 95% rating intervals hold a simulated player's true rating."""

from itertools import combinations

import numpy as np
from common import on_all_cores, scaled, show
from numpy.polynomial.hermite_e import hermegauss
from scipy import special
from scipy.optimize import brentq

from battlebayes.arena.ratings import ELO, rate
from battlebayes.arena.tally import MatchTally, Outcome, Tally
from battlebayes.belief.intervals import mean_interval

NODES, WEIGHTS = hermegauss(21)
WORLDS = {
    "independent games": {},
    "moving first is worth 350 Elo": {"first": 2.0},
    "the two games of a pair share their luck": {"pair": 2.0},
    "each game is replayed ten times": {"replays": 10},
    "learners that only might learn": {"learns": True},
    "learners that gain 170 Elo in a match": {"learns": True, "trend": 1.0},
    "learners whose form wanders": {"learns": True, "wander": 0.7},
    "learners with luck for a whole match": {"learns": True, "match": 0.5},
}
FIELDS = [(2, 200), (6, 100), (20, 40)]
"""Players, and games a pair."""


def winners(rng: np.random.Generator, lead: float, games: int, world: dict) -> np.ndarray:
    """The second player's wins, with a mean chance of `expit(-lead)` whatever the world adds."""
    fixed = world.get("first", 0) * (-1) ** np.arange(games)
    fixed = fixed + world.get("trend", 0) * rng.choice([-1, 1]) * np.linspace(-0.5, 0.5, games)
    pair, wander, match = (world.get(key, 0) for key in ("pair", "wander", "match"))
    form = [rng.normal()]
    for shock in rng.normal(size=games - 1):
        form.append(0.9 * form[-1] + 0.19**0.5 * shock)
    luck = pair * rng.normal(size=games // 2).repeat(2) + wander * np.array(form) + match * rng.normal()
    spread = np.linalg.norm([pair, wander, match]) * NODES[:, None]
    centre = brentq(
        lambda own: (
            np.average(special.expit(own + fixed + spread).mean(axis=1), weights=WEIGHTS)
            - special.expit(lead)
        ),
        -40,
        40,
    )
    return (rng.random(games) > special.expit(centre + fixed + luck)).astype(int)


def coverage(world: dict, players: int, games: int) -> str:
    """For our intervals, and for those that take every game as independent."""
    rng, covered = np.random.default_rng(players), []
    cycle = games // world.get("replays", 1)
    for _ in range(scaled(4000 // players)):
        strengths = rng.normal(size=players) * 0.6
        ours, plain = Tally(range(players), games), Tally(range(players), games)
        for pair in combinations(range(players), 2):
            results = winners(rng, strengths[pair[0]] - strengths[pair[1]], cycle, world).tolist()
            for game in range(games):
                ours.add(Outcome(game, pair, results[game % cycle], digest=(game % cycle).to_bytes(2)))
            plain.matches[pair] = MatchTally(*pair, games, ours.matches[pair].points)
        truth = ELO * (strengths - strengths.mean())
        intervals = [
            rate(tally, np.full(players, learns)).interval()
            for tally, learns in ((ours, world.get("learns", False)), (plain, False))
        ]
        covered.append([100 * np.mean((low < truth) & (truth < high)) for low, high in intervals])
    ours, plain = map(mean_interval, np.transpose(covered))
    return f"{ours.mean:.1f} ± {ours.margin:.1f} ({plain.mean:.0f})"


if __name__ == "__main__":
    header = ["per cent covered", *(f"{players} players, {games} games a pair" for players, games in FIELDS)]
    show(
        header,
        (
            [name, *on_all_cores(coverage, [(world, *own) for own in FIELDS])]
            for name, world in WORLDS.items()
        ),
    )
