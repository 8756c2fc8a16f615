"""Which prior foresees a hider best, judged on games that none of them was fitted to."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd

from battlebayes.belief.intervals import mean_interval
from battlebayes.game import Rules
from battlebayes.priors.prior import UNIFORM, FleetPrior, Games, as_records
from battlebayes.support.errors import InputError, located
from battlebayes.support.files import PathLike

Named = FleetPrior | PathLike


def compare_priors(
    priors: Mapping[str, Named] | Iterable[Named], held_out: Games, *, rules: Rules | PathLike | None = None
) -> pd.DataFrame:
    """Score fitted priors, saved ones or `"human"` on the same games, with the uniform prior among them.

    Returns a row for each, best first: `prior, games, log_likelihood, gain, low, high`. `log_likelihood` is
    the mean for a game in nats, as `FleetPrior.score` gives it. `gain` is the bits a game that the prior
    saves over uniform, and `low` to `high` its 95% interval from the paired games.
    """
    if not isinstance(priors, Mapping):
        listed = [priors] if isinstance(priors, Named) else priors
        priors = {
            f"prior {n}" if isinstance(own, FleetPrior) else str(own): own for n, own in enumerate(listed, 1)
        }
    loaded = {name: FleetPrior.load(own) for name, own in priors.items()}
    fitted = next((own.belief().rules for own in loaded.values() if not own.is_uniform), None)
    if not (records := as_records(held_out, rules, fitted)):
        raise InputError("there are no held-out games to compare the priors on")
    uniform, rows = FleetPrior.load(UNIFORM), []
    baseline = uniform.score_samples(records)
    for name, prior in ({UNIFORM: uniform} | loaded).items():
        with located(name):
            scores = baseline if prior.is_uniform else prior.score_samples(records)
        gain, margin = mean_interval((scores - baseline) / np.log(2))
        rows.append((name, len(scores), scores.mean(), gain, gain - margin, gain + margin))
    table = pd.DataFrame(rows, columns=["prior", "games", "log_likelihood", "gain", "low", "high"])
    return table.sort_values("gain", ascending=False, kind="stable", ignore_index=True)
