"""How the agents of recorded tracks steer: over all of training, and lately at each row."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from battlebayes.belief import Belief
from battlebayes.support.errors import InputError
from battlebayes.support.progress import Progress
from learning.tag.game.rules import FREE, IT
from learning.tag.game.styles import PARAMETERS
from learning.tag.opponents.hypotheses import IN_STEPS, Hypotheses
from learning.tag.opponents.posterior import MARGIN, StylePosterior, coefficient_frame
from learning.tag.tracks.situations import WALLED, Situations

MOST_AGENTS, MOST_MOVES, SIZE = 20, 500, 300
"""Styles are fitted for that many agents, each on that many of its moves, with that many particles."""
STRANGERS = 48
"""Draws from the prior that stand beside the fitted styles, for agents that steer like nobody seen."""
RECENT_MOVES, CHUNK = 60, 10_000
SAME_PLACE = np.log(100)
"""The log Bayes factor by which recent moves must favour the walls of training over none."""

Candidates = Mapping[int, np.ndarray]
"""For each side, the hypotheses among which a track's recent moves choose."""


class FittedStyles(NamedTuple):
    coefficients: pd.DataFrame
    candidates: Candidates
    walled: bool
    """Whether the moves show walls. If not, nothing was fitted to the box round the tracks."""


def fit_styles(
    situations: Situations, wanted: np.ndarray, rng: np.random.Generator, progress: Progress
) -> FittedStyles:
    """Of the agents that move most, after those of the rows `wanted`."""
    arrivals = situations.arrivals()
    by_agent = pd.Series(arrivals).groupby(situations.tracks.agent.to_numpy()[arrivals])
    movers = {name: rng.permutation(rows.to_numpy()) for name, rows in by_agent}
    if not movers:
        raise InputError("no move in these tracks shows a heading")
    names = sorted(
        sorted(movers, key=lambda own: (not wanted[movers[own][0]], -len(movers[own])))[:MOST_AGENTS]
    )
    given = bool(situations.has_walls().any())
    boxed, in_the_open, in_the_box, gain = situations.with_sight(WALLED), {}, {}, 0.0
    for done, name in enumerate(names, start=1):
        in_the_open[name], without = _fit_style(situations, movers[name], rng)
        if not given and not situations.gauge.crowd:
            in_the_box[name], within = _fit_style(boxed, movers[name], rng.spawn(1)[0])
            gain += (within - without) * in_the_box[name].fit - MARGIN * in_the_box[name].moves_seen
        progress(done, len(names))
    posteriors = in_the_box if gain > 0 else in_the_open
    frame = coefficient_frame(posteriors, 0.9).drop(columns="changes")
    frame.loc[frame.parameter.isin(IN_STEPS), ["median", "low", "high"]] *= situations.gauge.step
    candidates = {}
    for side in (IT, FREE):
        fitted = [own.particles.mean() for own in posteriors.values() if own.hypotheses.side == side]
        candidates[side] = np.vstack([*fitted, Hypotheses(side, 1.0).draw(rng, STRANGERS)])
    return FittedStyles(frame, candidates, given or gain > 0)


def _fit_style(
    situations: Situations, arrivals: np.ndarray, rng: np.random.Generator
) -> tuple[StylePosterior, float]:
    """On the side that the agent takes most, in growing batches, so that the costly early moves are few."""
    sides = situations.side[situations.previous[arrivals]]
    side = int(np.bincount(sides).argmax())
    moves = situations.moves(arrivals[sides == side][:MOST_MOVES])
    posterior = StylePosterior(Hypotheses(side, 1.0), rng, SIZE, MOST_MOVES)
    while (seen := posterior.moves_seen) < len(moves):
        posterior.absorb(moves[seen : seen + seen // 3 + 3])
    return posterior, float(posterior.particles.log_evidence)


def recent_styles(situations: Situations, candidates: Candidates) -> tuple[np.ndarray, np.ndarray]:
    """For each row, the posterior mean style given its track's last few moves, and their log evidence."""
    order, count = np.concatenate(situations.own_rows), len(situations.times)
    earlier = np.concatenate([np.arange(len(rows)) for rows in situations.own_rows])
    arrived = np.isin(order, situations.arrivals())
    styles, evidence = np.empty((count, len(PARAMETERS))), np.empty(count)
    for side, points in candidates.items():
        space, own = Hypotheses(side, 1.0), situations.side[order] == side
        for start in range(0, count, CHUNK):
            span = np.arange(max(start - RECENT_MOVES, 0), min(start + CHUNK, count))
            scores, moving = np.zeros((len(span) + 1, len(points))), (arrived & own)[span]
            scores[1:][moving] = situations.moves(order[span[moving]]).log_likelihood(space.styles(points)).T
            totals, asked = scores.cumsum(axis=0), np.flatnonzero(own[span] & (span >= start))
            if len(asked):
                since, rows = asked - np.minimum(earlier[span[asked]], RECENT_MOVES), order[span[asked]]
                belief = Belief.uniform(range(len(points))).condition(totals[asked + 1] - totals[since + 1])
                styles[rows], evidence[rows] = space.styles(belief.probability @ points), belief.log_evidence
    return styles, evidence


def recognised(situations: Situations, candidates: Candidates) -> Situations:
    """With the walls of training wherever the recent moves of the cast show that the place is the same."""
    inside = situations.inside()
    if not (inside & situations.tracks.field_width.isna()).any():
        return situations
    within, without = (recent_styles(own, candidates)[1] for own in (situations.walled(inside), situations))
    gain = np.where(situations.cast >= 0, (within - without)[situations.cast], 0).sum(axis=1)
    return situations.walled(inside & (gain > SAME_PLACE))
