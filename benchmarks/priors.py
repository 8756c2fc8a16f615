"""What learning gains: against the built-in hiders, against unseen habits, and after a change of habit."""

import numpy as np
from common import PICTURES, on_all_cores, scaled, show
from habits import RULES, fleets, unseen_habits
from matplotlib.figure import Figure

from battlebayes import FleetPrior, run_solo
from battlebayes.belief.intervals import mean_interval
from battlebayes.players import make_hider
from battlebayes.players.base import sink
from battlebayes.players.bayes import BayesShooter

HIDERS = ("uniform", "edges", "cold", "clustered", "spread", "evasive")
SERIES, SETTLED = 500, 50
SWITCHES = (("edges", "clustered"), ("spread", "edges"), ("uniform", "cold"))
BEFORE_SWITCH, AFTER_SWITCH, TRIALS = 60, 30, 40


def series(shooter: str, hider: str, seed: int) -> np.ndarray:
    return run_solo(shooter, SERIES, hider=hider, seed=seed, jobs=1).shots.to_numpy()


def shooter_by_hider() -> None:
    shooters, seeds = ("hunt", "parity", "density", "greedy", "bayes"), range(scaled(3))
    tasks = [(shooter, hider, seed) for shooter in shooters for hider in HIDERS for seed in seeds]
    shots = np.reshape(on_all_cores(series, tasks), (len(shooters), len(HIDERS), len(seeds), SERIES))
    rows = [
        [name, *map(mean_interval, own[..., SETTLED:])] for name, own in zip(shooters, shots, strict=True)
    ]
    show([f"shots in games {SETTLED + 1} to {SERIES}", *HIDERS], rows)

    figure = Figure(figsize=(7.5, 4.2), layout="constrained")
    ax, edges = figure.add_subplot(), np.array([0, 2, 6, 15, 40, 100, 220, SERIES])
    for hider, own in zip(HIDERS, shots[-1], strict=True):
        means, margins = np.transpose([mean_interval(part) for part in np.split(own, edges[1:-1], axis=1)])
        ax.errorbar(
            (edges[:-1] + 1 + edges[1:]) / 2, means, margins, label=hider, marker="o", markersize=4, capsize=2
        )
    ax.set(xscale="log", xlabel="game of the series", ylabel="shots (mean, 95% interval)", ylim=(18, 58))
    ax.set_title("bayes learns each hider")
    ax.xaxis.set_major_formatter("{x:.0f}")
    figure.legend(title="hider", loc="outside right upper")
    figure.savefig(PICTURES / "learning.png", dpi=110)


def trial(shooter: BayesShooter, targets: list, seed: int) -> list[int]:
    return [
        len(sink(shooter, fleet, np.random.default_rng([seed, game]))) for game, fleet in enumerate(targets)
    ]


def taught_by(lessons: list, seed: int) -> BayesShooter:
    """A shooter that played these games, and then stopped learning."""
    pupil = BayesShooter(RULES)
    trial(pupil, lessons, seed)
    return BayesShooter(RULES, pupil.learner, learns=False)


def unseen(name: str, seed: int) -> list[list[int]]:
    habit = unseen_habits()[name]
    drawn, told = fleets(habit, SETTLED + TRIALS, seed), BayesShooter(RULES, learns=False)
    told.prior = habit
    shooters = BayesShooter(RULES, learns=False), told, taught_by(drawn[:SETTLED], seed)
    return [trial(shooter, drawn[SETTLED:], seed) for shooter in shooters]


def unseen_row(name: str) -> list[object]:
    naive, told, taught = np.hstack(on_all_cores(unseen, [(name, seed) for seed in range(scaled(4))]))
    share = (naive - taught).mean() / (naive - told).mean()
    margin = mean_interval((naive - taught) - share * (naive - told)).margin / (naive - told).mean()
    return [name, *map(mean_interval, (naive, told, taught)), f"{share:.0%} ± {margin:.0%}"]


def switched(old: str, new: str, seed: int) -> list[list[int]]:
    rng, first, second = np.random.default_rng(seed), make_hider(old, RULES), make_hider(new, RULES)
    lessons = [first.hide(rng) for _ in range(BEFORE_SWITCH)] + [
        second.hide(rng) for _ in range(AFTER_SWITCH)
    ]
    settled = BayesShooter(RULES)
    settled.learner.partial_fit([second.hide(rng) for _ in range(200)])
    targets = [second.hide(rng) for _ in range(4 * TRIALS)]
    shooters = taught_by(lessons, seed), BayesShooter(RULES, settled.learner, learns=False)
    return [trial(shooter, targets, seed) for shooter in shooters]


def switch_row(old: str, new: str) -> list[object]:
    after, settled = np.hstack(on_all_cores(switched, [(old, new, seed) for seed in range(scaled(4))]))
    return [f"{old} to {new}", mean_interval(after), mean_interval(settled), mean_interval(after - settled)]


def noticed(old: str, new: str, seed: int) -> tuple[str, str]:
    """The games after a switch until learning starts again, and the gain on new fleets in the end."""
    rng, first, second = np.random.default_rng(seed), make_hider(old, RULES), make_hider(new, RULES)
    prior, delay = FleetPrior(RULES).partial_fit([first.hide(rng) for _ in range(BEFORE_SWITCH)]), 0
    for game in range(1, AFTER_SWITCH + 1):
        prior.partial_fit([second.hide(rng)])
        delay = delay or game * bool(prior.model_.start)
    held_out = [second.hide(rng) for _ in range(150)]
    return str(delay or "never"), f"{prior.score(held_out) - FleetPrior.load('uniform').score(held_out):.1f}"


def notice_row(old: str, new: str) -> list[object]:
    results = on_all_cores(noticed, [(old, new, seed) for seed in range(3)])
    return [f"{old} to {new}", *map(", ".join, zip(*results, strict=True))]


if __name__ == "__main__":
    shooter_by_hider()
    header = ["habit", "no prior", "told the habit", f"after {SETTLED} games", "share of the gain"]
    show(header, map(unseen_row, unseen_habits()))
    header = ["switch", "games until each notices", "gain of each, nats a game"]
    show(header, (notice_row(*hiders) for hiders in SWITCHES))
    header = ["switch", f"{AFTER_SWITCH} games after it", "settled", "difference"]
    show(header, (switch_row(*hiders) for hiders in SWITCHES))
