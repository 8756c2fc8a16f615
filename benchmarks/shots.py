"""Mean shots to sink uniform classic fleets, and what learning costs where there is nothing to learn."""

from common import difference, scaled, show

from battlebayes import run_solo
from battlebayes.belief.intervals import Estimate, mean_interval

SEED = 2026


def without_luck(learn: bool) -> Estimate:
    table = run_solo("bayes", scaled(500), learn=learn, seed=SEED + learn)
    return mean_interval(table.shots + table.get("luck", 0))


if __name__ == "__main__":
    games = dict.fromkeys(("random", "hunt", "parity", "density", "greedy", "bayes"), scaled(30_000))
    rows = (
        [name, count, mean_interval(run_solo(name, count, learn=False, seed=SEED).shots)]
        for name, count in games.items()
    )
    show(["shooter, not learning", "games", "shots"], rows)
    off, on = without_luck(False), without_luck(True)
    show(["bayes with luck removed: learning off", "learning on", "cost"], [[off, on, difference(on, off)]])
