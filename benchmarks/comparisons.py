"""How many games taking the luck out saves, and how far `compare` can be trusted.

The controls were chosen on other games than these.
"""

from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np
from common import PICTURES, scaled, show
from matplotlib.figure import Figure

from battlebayes import Rules
from battlebayes.arena.bots.spec import Limits
from battlebayes.arena.workers import job_count
from battlebayes.belief.intervals import mean_interval, rate_interval
from battlebayes.contests.comparison import MARGINS, MOST_GAMES, Comparison
from battlebayes.contests.series import BATCH, Entrant, Results, Series, play
from battlebayes.game import Move
from battlebayes.players import Shooter, make_player
from battlebayes.support.pictures import write_picture

SEED = 2027
SERIES = 100
"""The games that `solo` plays by default."""
CRASH_RATE = 0.005
DRAWN_GAMES = 400


class Twin(Shooter):
    """As strong as a shooter, but with other chance."""

    def __init__(self, shooter: Shooter) -> None:
        super().__init__(shooter.rules)
        self.shooter = shooter

    def start(self, rng: np.random.Generator) -> None:
        self.shooter.start(rng.spawn(1)[0])

    def shoot(self) -> int:
        return self.shooter.shoot()

    def observe(self, move: Move) -> None:
        self.shooter.observe(move)


def pool(name: str, games: int, rules: str = "classic", twin: bool = False) -> Results:
    """All shooters meet the same fleets. At any scale there are enough for one short series."""
    series, results = Series.of(Rules.load(rules), max(games, SERIES), None, SEED), Results()
    shooter = make_player(name, series.rules, learns=False).shooter
    shooter.prepare()
    for (batch,) in play(
        series, [Entrant(name, Twin(shooter) if twin else shooter, False, Limits())], job_count(None)
    ):
        results.extend(batch)
    results.controls = [np.vstack(results.controls)]
    return results


def some(results: Results, games: np.ndarray) -> Results:
    return Results([results.rows[game] for game in games], [results.controls[0][games]])


def population(results: Results, games: int, measure: str = "shots") -> Results:
    """The first games as a world of their own, whose true mean is known. In it luck must average zero."""
    own = some(results, np.arange(games))
    shots = own.values(measure) + own.luck(measure).mean()
    return Results([{measure: value} for value in shots], [own.controls[0] - own.controls[0].mean(axis=0)])


def share(successes: list[bool]) -> str:
    low, high = rate_interval(sum(successes), len(successes))
    return f"{np.mean(successes):.1%} ({low:.1%} to {high:.1%})"


def savings(name: str, results: Results, measure: str = "shots") -> list[object]:
    """In one long series, and in separate short ones, each of which fits its own coefficients."""
    values, rng = results.values(measure), np.random.default_rng(SEED)
    adjusted = values + results.luck(measure)
    short = [some(results, games) for games in np.arange(len(values) // SERIES * SERIES).reshape(-1, SERIES)]
    in_short = np.concatenate([own.values(measure) + own.luck(measure) for own in short])
    draws = rng.integers(len(in_short), size=(300, len(in_short)))
    ratios = [own[draws].var(axis=1) / values[draws].var(axis=1) for own in (adjusted, in_short)]
    world, covered = population(results, len(values), measure), []
    for games in rng.integers(len(values), size=(scaled(1000), SERIES)):
        mean, width = mean_interval((own := some(world, games)).values(measure) + own.luck(measure))
        covered.append(abs(mean - adjusted.mean()) <= width)
    needed = [f"{own.mean():.3f} ± {1.96 * own.std():.3f}" for own in ratios]
    return [name, len(values), mean_interval(values), mean_interval(adjusted), *needed, share(covered)]


def compared(pair: Sequence[Results], games: Iterator[int], luck: bool = True) -> Comparison:
    comparison = Comparison("shots", MARGINS["shots"])
    batches = iter(lambda: list(islice(games, BATCH)), [])
    parts = ([some(own, np.array(batch)) for own in pair] for batch in batches)
    comparison.follow(parts if luck else ([Results(own.rows) for own in part] for part in parts))
    return comparison


def trust(name: str, first: Results, second: Results, equal: bool = False) -> list[object]:
    """Many comparisons, each on games drawn from those played. Equal bots also swap sides at random."""
    size, rng = min(len(first.rows), len(second.rows)), np.random.default_rng(SEED)
    pair = population(first, size), population(second, size)
    if equal:
        pair = tuple(
            Results(a.rows + b.rows, [np.vstack(a.controls + b.controls)]) for a, b in (pair, pair[::-1])
        )
    truth = pair[0].values("shots").mean() - pair[1].values("shots").mean()
    draws = rng.integers(len(pair[0].rows), size=(scaled(300), MOST_GAMES))
    runs = [compared(pair, iter(games)) for games in draws]
    true = {
        "first": truth < 0,
        "second": truth > 0,
        "close": abs(truth) < MARGINS["shots"],
        "undecided": True,
    }
    return [
        name,
        f"{truth:+.2f}",
        share([abs(run.estimate.mean - truth) <= run.estimate.margin for run in runs]),
        share([not true[run.verdict] for run in runs]),
        f"{np.median([run.games for run in runs]):.0f}",
    ]


def crashing(results: Results) -> Results:
    """The same games, but a few of them forfeited."""
    crashes = np.random.default_rng(SEED).permutation(len(results.rows)) < CRASH_RATE * len(results.rows)
    rows = [{"shots": 100} if crash else row for row, crash in zip(results.rows, crashes, strict=True)]
    return Results(rows, results.controls)


def verdicts(first: Results, second: Results, luck: bool) -> list[object]:
    """One comparison after another, none of which shares a game."""
    games = iter(range(min(len(first.rows), len(second.rows))))
    runs = []
    while (run := compared((first, second), games, luck)).verdict != "undecided":
        runs.append(run)
    lengths = sorted(run.games for run in runs)
    return [
        f"luck {'taken out' if luck else 'left in'}",
        sum(run.verdict == "first" for run in runs),
        len(runs),
        lengths,
    ]


def draw(first: Results, second: Results) -> None:
    figure = Figure(figsize=(7, 3.2), layout="constrained")
    axes, lengths = figure.subplots(), range(2 * BATCH, min(len(first.rows), DRAWN_GAMES) + 1, BATCH)
    for luck, label, colour in ((False, "plain means", "0.75"), (True, "luck taken out", "tab:blue")):
        estimates = []
        for games in lengths:
            comparison, parts = (
                Comparison("shots", 0),
                [some(own, np.arange(games)) for own in (first, second)],
            )
            comparison.follow([parts if luck else [Results(own.rows) for own in parts]])
            estimates.append(comparison.estimate)
        mean, width = np.array(estimates).T
        axes.fill_between(
            lengths, mean - width, mean + width, color=colour, alpha=0.6, linewidth=0, label=label
        )
    axes.axhline(0, color="black", linewidth=0.8)
    axes.set(xlabel="games", ylabel="shots of bayes less density", title="The 95% interval of compare")
    axes.margins(x=0)
    axes.legend(frameon=False)
    write_picture(figure, PICTURES / "compare.png")


if __name__ == "__main__":
    sizes = {"bayes": 2000, "greedy": 4000, "density": 4000, "parity": 4000, "hunt": 4000, "random": 4000}
    pools = {name: pool(name, scaled(games)) for name, games in sizes.items()}
    rows = [savings(name, own) for name, own in pools.items()]
    for rules, measure in (("sea8", "shots"), ("russian", "shots"), ("salvo", "turns")):
        rows.append(savings(f"density, {rules}", pool("density", scaled(1000), rules), measure))
    needed = ["share of the games needed", f"in series of {SERIES}", "their coverage"]
    show(["shooter", "games", "plain mean", "luck taken out", *needed], rows)
    twins = {name: pool(name, len(pools[name].rows), twin=True) for name in ("density", "parity")}
    show(
        ["pair", "true difference", "covered", "false verdicts", "median games"],
        [
            *(trust(f"{name} and its equal", pools[name], own, equal=True) for name, own in twins.items()),
            trust("greedy, density", pools["greedy"], pools["density"]),
            trust("bayes, density", pools["bayes"], pools["density"]),
            trust(
                "density that crashes once in 200 games, density",
                crashing(pools["density"]),
                pools["density"],
            ),
        ],
    )
    rows = [verdicts(pools["bayes"], pools["density"], luck) for luck in (True, False)]
    show(["bayes against density", "verdicts for bayes", "of", "games that each took"], rows)
    draw(pools["bayes"], pools["density"])
