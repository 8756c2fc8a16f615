"""Each shot beside the best one on offer.

A shot with a poor chance is a mistake only if `bayes` would not have fired it either. The shots of `bayes`
itself in a run are never mistakes, because it may have known the hider's habits.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from copy import copy
from math import factorial, log2
from typing import NamedTuple

import numpy as np
import pandas as pd

from battlebayes.contests.review.replay import Side, Volley, log_of_moves, volleys
from battlebayes.game import Move, Rules
from battlebayes.game.rules import SALVO
from battlebayes.game.shared_board import Entry
from battlebayes.inference import FleetBelief, Mixture, search
from battlebayes.inference.fleet_belief import TIE_DIGITS
from battlebayes.players.aiming import aim
from battlebayes.players.base import TIE
from battlebayes.players.battleship471.buffer import SURE
from battlebayes.players.lookahead import searchable
from battlebayes.players.salvo import choose_salvo
from battlebayes.priors import FleetPrior
from battlebayes.support.files import PathLike

IMPOSSIBLE = "fired at a cell that could hold no ship"
LEFT_WOUNDED = "left a wounded ship"
LONG_SHOT = "took a long shot"
POOR_SHARE = 0.5
"""A shot with less than this share of the best chance is a mistake, unless `bayes` would do no better."""
NEARLY = 0.75
"""`bayes` breaks ties at random, so a shot with this share of the worth of its choice is as good."""
TIE_BREAKS, HOPELESS = 6, 0.3
"""How many of its ways to break ties are tried, unless the first leaves the shot under this share."""
HARMLESS = 0.25
"""Near the end `bayes` plays each shot out. One that adds fewer shots than this to the game is as good."""
ENTROPY_DRAWS = 6
"""Under a mixture of habits. They give the entropy to about a tenth of a bit."""


class Shot(NamedTuple):
    """A row of the review."""

    match: int | str
    game: int | str
    turn: int
    player: str
    cell: str
    result: str
    probability: float
    best_cell: str
    best_probability: float
    entropy: float
    shot: int
    mistake: str


def review_game(
    rules: Rules | PathLike,
    moves: Sequence[Move] | Sequence[Entry],
    *,
    seat: int = 0,
    prior: FleetPrior | PathLike | None = None,
    by_bayes: bool = False,
) -> pd.DataFrame:
    """The table of `run_review` for one player's game, from answers that a referee gave.

    `moves` are that player's, or a log of both seats such as `SavedGame.log()`. Without a log, salvos
    are full, as in `solo`. If `by_bayes`, no shot is a mistake: `bayes` fired it, on what it had learned.
    """
    rules = Rules.load(rules)
    log = [own for own in moves if isinstance(own, Entry)] or log_of_moves(
        rules, [own for own in moves if isinstance(own, Move)]
    )
    return table_of(judge(Side(rules, log, seat, by_bayes), mixture_of(prior, rules)))


def mixture_of(prior: FleetPrior | PathLike | None, rules: Rules) -> Mixture | None:
    return None if prior is None else FleetPrior.load(prior).mixture(rules)


def table_of(shots: Iterable[Shot]) -> pd.DataFrame:
    return pd.DataFrame(list(shots), columns=list(Shot._fields))


def judge(side: Side, prior: Mixture | None) -> Iterator[Shot]:
    names, swaps, number = side.rules.cell_names, _bits_of_swaps(side.rules), 0
    for volley in volleys(side, prior):
        chances = volley.before.probabilities()
        for move, best, after in zip(volley.moves, _best_cells(volley, chances), volley.after, strict=True):
            chance, number = float(chances[move.cell]), number + 1
            poor = chance < POOR_SHARE * chances[best] and not side.by_bayes
            mistaken = poor and not (chance and _suits_bayes(volley, move.cell, best))
            yield Shot(
                side.match,
                side.game,
                volley.turn,
                side.player,
                names[move.cell],
                move.result,
                chance,
                names[best],
                float(chances[best]),
                max(round(after.entropy(ENTROPY_DRAWS) - swaps, TIE_DIGITS), 0.0),
                number,
                _mistake(volley.before, move.cell, best) if mistaken else "",
            )


def _best_cells(volley: Volley, chances: np.ndarray) -> list[int]:
    """For each shot, its own cell if that is among the likeliest, or else one that was passed over."""
    fired = [move.cell for move in volley.moves]
    scores = np.where(volley.open_cells, chances.round(TIE_DIGITS), -1)
    scores[fired] += 0.1**TIE_DIGITS / 2  # They win ties.
    best = (-scores).argsort(kind="stable")[: len(fired)].tolist()
    passed_over = (cell for cell in best if cell not in fired)
    return [cell if cell in best else next(passed_over) for cell in fired]


def _suits_bayes(volley: Volley, cell: int, best: int) -> bool:
    """Whether `bayes` would have fired this shot, or one that is no better, give or take its random ties."""
    belief, cells = volley.before, volley.open_cells
    chances = belief.posterior.cells
    if belief.rules.turn == SALVO:
        chosen = choose_salvo(belief, cells, len(volley.moves), np.random.default_rng(0))
        return bool(chances[cell] >= NEARLY * chances[chosen].min())
    if belief.rules.points:  # It may keep a sure hit in reserve, and hunt on.
        cells = cells & (chances <= SURE)
    elif chances[best] > 1 - TIE:
        return False
    elif listed := searchable(belief, np.flatnonzero(cells)):
        return _shots_lost(belief, *listed, cell, best) < HARMLESS
    belief = copy(belief)
    for belief.seed in range(TIE_BREAKS):
        scores = aim(belief, cells).scores
        if (share := scores[cell] / scores[cells].max()) >= NEARLY or share < HOPELESS:
            break
    return bool(share >= NEARLY)


def _shots_lost(belief: FleetBelief, layouts: np.ndarray, weights: np.ndarray, cell: int, best: int) -> float:
    """How much longer the game is expected to last after one shot than the other, playing on greedily."""
    board, cells = belief.evidence.board, np.flatnonzero(belief.unshot)
    own, other = (search.plan(board, layouts, weights, cells, plies=1, first=first) for first in (cell, best))
    return own.shots - other.shots if own and other else np.inf


def _mistake(belief: FleetBelief, cell: int, best: int) -> str:
    chances, evidence = belief.posterior.cells, belief.evidence
    if not chances[cell] and belief.exact:
        return IMPOSSIBLE
    wounded = evidence.board.per_cell(belief.posterior.placements * evidence.wounded)
    chasing = wounded > chances / 2
    return LEFT_WOUNDED if chasing[best] and not chasing[cell] else LONG_SHOT


def _bits_of_swaps(rules: Rules) -> float:
    """Where no answer names a ship, which of two equal ships is which can never be learned, nor matters."""
    if rules.feedback in ("sunk", "named"):
        return 0.0
    return sum(log2(factorial(equal)) for equal in Counter(rules.lengths).values())
