"""The prior file: JSON that holds everything needed to go on learning.

That is the rules, each habit's share, the fitted habits with their log weights and findings, every layout
met, the scores of the latest games, and the counts behind each opponent of 471.
"""

from typing import Any

import numpy as np

from battlebayes.game import Rules
from battlebayes.game.board import board_of
from battlebayes.game.rules import TOUCHING
from battlebayes.inference import Habit
from battlebayes.inference.geometry import RELATIONS, pair_counts
from battlebayes.priors.conduct import ConductCounts
from battlebayes.priors.learning import Finding, Learned
from battlebayes.priors.model import NAMES, HabitLearner
from battlebayes.priors.opponent import NO_COUNTS
from battlebayes.support.digests import digest
from battlebayes.support.errors import InputError, one_of
from battlebayes.support.files import PathLike, parsing, read_document, write_document

VERSION = 1


def save_model(path: PathLike, model: HabitLearner, credit: str) -> None:
    write_document(path, "prior", VERSION, {"credit": credit, **_model_to_dict(model)})


def fingerprint(model: HabitLearner) -> str:
    return digest(_model_to_dict(model))[:16]


def _model_to_dict(model: HabitLearner) -> dict[str, Any]:
    return {
        "rules": model.rules.to_dict(),
        "shares": dict(zip(NAMES, model.shares.tolist(), strict=True)),
        "counted_fleets": model.counted_fleets,
        "start": model.start,
        "fitted": model.fitted,
        "alarms": model.alarms.tolist(),
        "habits": {name: _habit_to_dict(learned) for name, learned in model.learned.items()},
        "scores": dict(zip(NAMES, model.scores.T.tolist(), strict=True)),
        "opponents": {
            name: {"patterns": own.patterns.tolist(), "lures": own.lures.tolist()}
            for name, own in model.opponents.items()
        },
        "layouts": model.layouts.tolist(),
    }


def load_model(path: PathLike) -> tuple[HabitLearner, str]:
    document = read_document(path, "prior", VERSION)
    with parsing(path, "prior file"):
        rules = Rules.from_dict(document["rules"])
        layouts = _layouts(rules, document["layouts"])
        model = HabitLearner(
            rules,
            layouts,
            learned={
                name: _habit_from_dict(rules, name, saved) for name, saved in document["habits"].items()
            },
            counted_fleets=float(_numbers(document["counted_fleets"], ())),
            start=int(document["start"]),
            fitted=int(document["fitted"]),
            scores=_numbers([document["scores"][name] for name in NAMES], (len(NAMES), -1)).T.copy(),
            shares=_numbers([document["shares"][name] for name in NAMES], (len(NAMES),)),
            alarms=_numbers(document["alarms"], (2, 2)),
            opponents={name: _conduct_counts(saved) for name, saved in document["opponents"].items()},
        )
        if model.shares.min() < 0 or not np.isclose(model.shares.sum(), 1):
            raise InputError("the shares of the habits do not add up to 1")
        return model, str(document["credit"])


def _habit_to_dict(learned: Learned) -> dict[str, Any]:
    habit = learned.habit
    return {
        "findings": [finding._asdict() for finding in learned.findings],
        "log_odds": learned.log_odds,
        "touching": habit.touching,
        "log_pairs": None if habit.log_pairs is None else habit.log_pairs.tolist(),
        "log_weights": None if habit.log_weights is None else habit.log_weights.tolist(),
    }


def _habit_from_dict(rules: Rules, name: str, saved: dict[str, Any]) -> Learned:
    habit = Habit(
        rules,
        name,
        None if saved["log_weights"] is None else _numbers(saved["log_weights"], board_of(rules).fits.shape),
        None if saved["log_pairs"] is None else _numbers(saved["log_pairs"], (RELATIONS,)),
        saved["touching"]
        and one_of("touching rule", saved["touching"], TOUCHING[TOUCHING.index(rules.touching) :]),
    )
    return Learned(
        habit, tuple(Finding(**finding) for finding in saved["findings"]), float(saved["log_odds"])
    )


def _conduct_counts(saved: dict[str, Any]) -> ConductCounts:
    conduct = ConductCounts(
        *(_numbers(saved[name], empty.shape) for name, empty in NO_COUNTS._asdict().items())
    )
    if min(counts.min() for counts in conduct) < 0:
        raise InputError("holds a negative count")
    return conduct


def _numbers(values: Any, shape: tuple[int, ...]) -> np.ndarray:
    numbers = np.array(values, dtype=float).reshape(shape)
    if not np.isfinite(numbers).all():
        raise InputError("holds a number that is not finite")
    return numbers


def _layouts(rules: Rules, values: Any) -> np.ndarray:
    """Checked, because the kernels trust their indices."""
    board, ships = board_of(rules), len(rules.ships)
    layouts = np.array(values, dtype=np.int64).reshape(-1, ships)
    on_board = (layouts >= 0).all() and board.fits[np.arange(ships), layouts].all()
    if not on_board or pair_counts(board.shape, board.boxes, layouts)[:, -1].any():
        raise InputError("holds a layout that its rules forbid")
    return layouts
