"""How often the 95% intervals of the standings hold a simulated player's true rating or mean payoff."""

import random
from collections.abc import Callable
from functools import partial
from itertools import combinations

import numpy as np
from common import PICTURES, ROOT, on_all_cores, scaled, show
from numpy.polynomial.hermite_e import hermegauss
from ratings_learners import CASES, Case
from scipy import special
from scipy.optimize import brentq

from battlebayes.arena import Game, Limits
from battlebayes.arena.batch import play_batch
from battlebayes.arena.field import Entry
from battlebayes.arena.payoffs import mean_scores
from battlebayes.arena.ratings import ELO, rate
from battlebayes.arena.schedule import Match
from battlebayes.arena.tally import MatchTally, Outcome, Tally
from battlebayes.belief.intervals import mean_interval
from battlebayes.contests.loading import load_game

NODES, WEIGHTS = hermegauss(21)
WORLDS = {
    "independent games": {},
    "moving first is worth 350 Elo": {"first": 2.0},
    "the two games of a round share their luck": {"round": 2.0},
    "each game is replayed ten times": {"replays": 10},
    "learners that only might learn": {"learns": True},
    "learners that gain 170 Elo in a match": {"learns": True, "trend": 1.0},
    "learners whose form wanders": {"learns": True, "wander": 0.7},
    "learners with luck for a whole match": {"learns": True, "match": 0.5},
}
FIELDS = [(2, 1, 200), (2, 4, 50), (3, 1, 100), (6, 1, 100), (20, 1, 40)]
"""Players, matches a pair, and games a match."""
PAYOFF_WORLDS = {
    "independent games": {},
    "the same deals in every seat": {"deal": 3.0},
    "learners whose form wanders": {"learns": True, "wander": 0.5},
    "luck of 15% of a learner's lead, for a match": {"learns": True, "share": 0.15},
    "luck of a quarter of a game's deviation, for a match": {"learns": True, "match": 0.25},
}
TABLES = [(1, 3, 1, 40), (2, 2, 1, 200), (2, 2, 4, 50), (3, 4, 1, 60)]
"""Seats, players, matches a table, and games a match."""
PLAYERS_A_FIGURE = 2000
LENGTHS, RUNS_A_FIGURE, RUNS_OF_BAYES = (42, 300), 500, 200
"""For real learners: games a match, and runs."""


def wandering(rng: np.random.Generator, games: int) -> np.ndarray:
    """Unit variance, with a memory of ten games."""
    form = [rng.normal()]
    for shock in rng.normal(size=games - 1):
        form.append(0.9 * form[-1] + 0.19**0.5 * shock)
    return np.array(form)


def winners(rng: np.random.Generator, lead: float, games: int, world: dict) -> np.ndarray:
    """The second player's wins, with a mean chance of `expit(-lead)` whatever the world adds."""
    fixed = world.get("first", 0) * (-1) ** np.arange(games)
    fixed = fixed + world.get("trend", 0) * rng.choice([-1, 1]) * np.linspace(-0.5, 0.5, games)
    shared, wander, match = (world.get(key, 0) for key in ("round", "wander", "match"))
    luck = (
        shared * rng.normal(size=games // 2).repeat(2) + wander * wandering(rng, games) + match * rng.normal()
    )
    spread = np.linalg.norm([shared, wander, match]) * NODES[:, None]

    def miss(centre: float) -> float:
        return special.expit(centre + fixed + spread).mean(axis=1) @ WEIGHTS / WEIGHTS.sum() - special.expit(
            lead
        )

    centre = brentq(miss, -40, 40, xtol=1e-4) if fixed.any() or spread.any() else lead
    return (rng.random(games) > special.expit(centre + fixed + luck)).astype(int)


def summary(covered: list[list[float]]) -> str:
    ours, plain = map(mean_interval, 100 * np.transpose(covered))
    return f"{ours.mean:.1f} ± {ours.margin:.1f} ({plain.mean:.0f})"


def rating_coverage(world: dict, players: int, matches: int, games: int) -> str:
    """For our intervals, and for those that take every game as independent."""
    rng, covered = np.random.default_rng([players, matches]), []
    cycle = max(games // world.get("replays", 1) // 2 * 2, 2)
    for _ in range(scaled(PLAYERS_A_FIGURE // players)):
        strengths = rng.normal(size=players) * 0.6
        ours, plain = Tally(range(players), games), Tally(range(players), games)
        for match, pair in enumerate(list(combinations(range(players), 2)) * matches):
            results = winners(rng, strengths[pair[0]] - strengths[pair[1]], cycle, world).tolist()
            for game in range(games):
                digest = game % cycle if "replays" in world else None
                ours.add(Outcome(match, game, pair, results[game % cycle], digest=digest))
            plain.matches[match] = MatchTally(list(pair), ours.matches[match].points, games)
        truth = ELO * (strengths - strengths.mean())
        intervals = [
            rate(tally, np.full(players, learns)).elo.interval()
            for tally, learns in ((ours, world.get("learns", False)), (plain, False))
        ]
        covered.append([np.mean((low < truth) & (truth < high)) for low, high in intervals])
    return summary(covered)


def payoff_coverage(world: dict, seats: int, players: int, matches: int, games: int) -> str:
    """A game pays a player its skill and unit noise, less the table's mean if it has company."""
    rng, covered = np.random.default_rng([seats, players, matches]), []
    for _ in range(scaled(PLAYERS_A_FIGURE // players)):
        skills, tally = rng.normal(size=players), Tally(range(players), games, payoffs=True)
        scores, truths = [[] for _ in skills], [[] for _ in skills]
        for match, table in enumerate(list(combinations(range(players), seats)) * matches):
            lead = skills[list(table)] - (skills[list(table)] if seats > 1 else skills).mean()
            deals = rng.normal(size=(games // seats, seats))
            dealt = np.stack([np.roll(deals, shift, axis=1) for shift in range(seats)], 1).reshape(
                games, seats
            )
            luck = rng.normal(size=(games, seats)) + world.get("deal", 0) * dealt
            luck += world.get("wander", 0) * np.transpose([wandering(rng, games) for _ in table])
            luck += (
                world.get("match", 0) * rng.normal(size=seats) + world.get("share", 0) * rng.normal() * lead
            )
            paid = lead + luck - (luck.mean(axis=1, keepdims=True) if seats > 1 else 0)
            for game, score in enumerate(paid.tolist()):
                tally.add(Outcome(match, game, table, None, score))
            for place, player in enumerate(table):
                scores[player] += list(paid[:, place])
                truths[player].append(lead[place])
        truth = np.mean(truths, axis=1)
        low, high = mean_scores(tally, np.full(players, world.get("learns", False))).interval()
        mean, margin = np.transpose([mean_interval(own) for own in scores])
        covered.append([np.mean((low < truth) & (truth < high)), np.mean(abs(mean - truth) < margin)])
    return summary(covered)


def learners_run(case: Case, games: int, seed: int) -> list[Outcome]:
    """Every deal is played in each rotation of the seats."""
    rng, outcomes = random.Random(seed), []
    for match, table in enumerate(list(combinations(range(len(case.field)), case.seats)) * case.matches):
        players = {index: case.field[index](rng) for index in table}
        for game in range(games):
            shift = game % case.seats
            if not shift:
                deal = rng.random()
            seated = table[shift:] + table[:shift]
            tactics = [players[index].pick() for index in seated]
            score = case.play(tactics, random.Random(deal))
            for index, tactic, payoff in zip(seated, tactics, score, strict=True):
                players[index].hear(tactic, payoff)
            outcomes.append(Outcome(match, game, seated, None, score))
    return outcomes


def bayes_run(game: Game, opponent: str, games: int, seed: int) -> list[Outcome]:
    match = Match(0, (Entry("0", "bayes"), Entry("1", opponent)), seed, same_deals=True)
    played = play_batch(game, Limits(), match, range(games), 0, None).outcomes
    return [own._replace(players=list(map(int, own.players))) for own in played]


def real_coverage(run: Callable[[int, int], list[Outcome]], players: int, games: int, steady: bool) -> str:
    """The truth is the first player's mean over all the runs."""
    ours, plain = [], []
    for seed in range(scaled(RUNS_OF_BAYES if steady else RUNS_A_FIGURE)):
        tally, outcomes = Tally(range(players), games, payoffs=True), run(games, seed)
        for outcome in outcomes:
            tally.add(outcome)
        ours.append([end[0] for end in mean_scores(tally, np.ones(players, bool), steady).interval()])
        plain.append(mean_interval([own.score[own.players.index(0)] for own in outcomes if 0 in own.players]))
    (low, high), (mean, margin) = np.transpose(ours), np.transpose(plain)
    covered = [(low < mean.mean()) & (mean.mean() < high), abs(mean - mean.mean()) < margin]
    return summary(np.transpose(covered))


def picture() -> None:
    """Twenty runs of 400 games, in which a learner settles on a tactic that wins 28% or 52% of its games."""
    from matplotlib import pyplot

    rng, (figure, axes) = np.random.default_rng(0), pyplot.subplots(1, 3, figsize=(9, 2.8), sharey=True)
    panels = [("1 match, taken as independent games", 1, False), ("1 match", 1, True), ("8 matches", 8, True)]
    truth = ELO * special.logit(0.4) / 2
    for ax, (title, matches, learns) in zip(axes, panels, strict=True):
        for run in range(20):
            tally = Tally("ab", games := 400 // matches)
            for match in range(matches):
                for game, lost in enumerate(rng.random(games) > rng.choice([0.28, 0.52])):
                    tally.add(Outcome(match, game, "ab", int(lost)))
            elo = rate(tally, np.array([learns, False])).elo
            low, high = (end[0] for end in elo.interval())
            colour = "tab:blue" if low < truth < high else "tab:red"
            ax.errorbar(run + 1, elo.mean[0], (high - low) / 2, fmt="o", markersize=3, color=colour)
        ax.axhline(truth, color="black", linewidth=0.8)
        ax.set(xlabel="run", xticks=[1, 10, 20])
        ax.set_title(title, fontsize=10)
    axes[0].set_ylabel("the learner's Elo")
    figure.tight_layout()
    figure.savefig(PICTURES / "standings.png", dpi=100)


def simulated(title: str, worlds: dict, coverage: Callable, columns: list[tuple], heading: str) -> None:
    rows = (
        [name, *on_all_cores(coverage, [(world, *own) for own in columns])] for name, world in worlds.items()
    )
    show([title, *(heading.format(*own) for own in columns)], rows)


def real() -> None:
    runs = {name: (partial(learners_run, case), len(case.field), False) for name, case in CASES.items()}
    kuhn = load_game(f"{ROOT}/examples/kuhn.py:Kuhn")
    for opponent in ("random", "equilibrium"):
        runs[f"Kuhn poker, bayes against {opponent}"] = partial(bayes_run, kuhn, opponent), 2, True
    rows = (
        [name, *on_all_cores(real_coverage, [(run, players, games, steady) for games in LENGTHS])]
        for name, (run, players, steady) in runs.items()
    )
    show(["mean payoffs covered, %", *(f"1 x {games} games" for games in LENGTHS)], rows)


if __name__ == "__main__":
    picture()
    simulated("ratings covered, %", WORLDS, rating_coverage, FIELDS, "{} players, {} x {} games")
    heading = "table of {}, {} players, {} x {} games"
    simulated("mean payoffs covered, %", PAYOFF_WORLDS, payoff_coverage, TABLES, heading)
    real()
