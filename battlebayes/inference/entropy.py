"""The entropy of the posterior over layouts.

Under one set of placement weights it follows exactly from the marginals. For a mixture it is the mean of the
habits' entropies, plus what a layout tells about the habit. Only that last part, a bit or so, needs draws.
"""

from math import ceil

import numpy as np
from scipy.special import logsumexp

from battlebayes.inference.evidence import Evidence
from battlebayes.inference.habit import Habit
from battlebayes.inference.mixture import MixedPosterior, Mixture
from battlebayes.inference.posterior import Effort

DRAW_EFFORT = Effort(exact=2e8, moves=100_000)
NEGLIGIBLE_BITS = 0.02
"""With the habit known this well, a layout has next to nothing to tell about it."""


def entropy_of(prior: Mixture, evidence: Evidence, posterior: MixedPosterior, draws: int, seed: int) -> float:
    """In nats."""
    shares = posterior.habits.probability if len(prior.habits) > 1 else np.ones(1)
    mixed, total = len(shares) > 1 and posterior.habits.entropy() > NEGLIGIBLE_BITS, 0.0
    for index in np.flatnonzero(shares).tolist():
        habit, part = prior.habits[index], posterior.parts[index]
        closed = isinstance(habit, Habit) and habit.log_pairs is None
        nats = 0.0
        if isinstance(habit, Habit) and closed:
            used, log_weights = part.placements > 0, evidence.placements.log_weights
            log_weights = log_weights if habit.log_weights is None else log_weights + habit.log_weights
            nats = part.log_total - part.placements[used] @ log_weights[used]
        if mixed or not closed:
            rng = np.random.default_rng([seed, index])
            layouts = habit.draw(evidence, ceil(draws * shares[index]), DRAW_EFFORT, rng)
            by_habit = _log_posteriors(prior, evidence, posterior, layouts)
            nats += np.mean(closed * by_habit[index] - logsumexp(by_habit, axis=0, b=shares[:, None]))
        total += shares[index] * nats
    return total


def _log_posteriors(
    prior: Mixture, evidence: Evidence, posterior: MixedPosterior, layouts: np.ndarray
) -> np.ndarray:
    """Of each layout, under each habit."""
    log_likelihood = evidence.log_likelihood(layouts)
    return np.array(
        [
            habit.log_probability(layouts) + log_likelihood + habit.log_total[0] - part.log_total
            if part.log_total != -np.inf
            else np.full(len(layouts), -np.inf)
            for habit, part in zip(prior.habits, posterior.parts, strict=True)
        ]
    )
