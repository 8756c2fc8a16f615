"""Rules that a user wrote as a Python class. Every answer is checked, and every error names their line."""

from __future__ import annotations

import inspect
import math
import traceback
from collections.abc import Mapping, Sequence, Set
from numbers import Integral, Real
from pathlib import Path
from typing import Any
from uuid import uuid4

from battlebayes.support.errors import InputError, whole_number
from battlebayes.turns.definition.rules import CHANCE, MAX_SEATS, OVER, Action, Simulator, State, TurnRules

METHODS = ("start", "turn", "actions", "after", "seen", "payoffs")


class WrittenRules(Simulator):
    def __init__(self, rules: TurnRules) -> None:
        self.rules, self.name, self.key = rules, type(rules).__name__, uuid4()
        missing = [name for name in METHODS if not callable(getattr(rules, name, None))]
        if missing := missing + ["seats"] * (not hasattr(rules, "seats")):
            raise InputError(f"{self._place('')}: {self.name} lacks {', '.join(missing)}")
        self.seats = whole_number(f"{self._place('')}: seats", rules.seats, 1, MAX_SEATS)
        self._movers: dict[object, int] = {"chance": CHANCE, None: OVER}
        self._movers |= {seat: seat for seat in range(self.seats)}

    def start(self) -> State:
        return self._ask("start")

    def turn(self, state: State) -> int:
        mover = self._ask("turn", state)
        if isinstance(mover, int | str | None | Integral) and mover in self._movers:
            return self._movers[mover]
        expected = f'a seat from 0 to {self.seats - 1}, "chance", or None at the end'
        raise self.mistake("turn", f"returned {mover!r}, but must return {expected}", state)

    def actions(self, state: State) -> Sequence[Action]:
        return self._listed(self._ask("actions", state), state)

    def chances(self, state: State) -> tuple[Sequence[Action], Sequence[float]]:
        """An outcome that is listed twice, as in a deck with two jacks, is twice as likely."""
        given = self._ask("actions", state)
        if not isinstance(given, Mapping):
            weights: dict[Action, float] = {}
            for outcome in self._listed(given, state, repeats=True):
                weights[outcome] = weights.get(outcome, 0) + 1
        elif all(isinstance(own, Real) and 0 <= float(own) < math.inf for own in given.values()):
            weights = {outcome: float(weight) for outcome, weight in given.items() if weight}
        else:
            raise self.mistake("actions", f"gave chance the weights {given!r:.200}", state)
        total = sum(weights.values())
        return self._listed(weights, state), [weight / total for weight in weights.values()]

    def after(self, state: State, action: Action) -> State:
        if (following := self._ask("after", state, action)) is None:
            raise self.mistake("after", "returned None, but must return the next state", state)
        return following

    def seen(self, state: State, seat: int) -> str:
        if not isinstance(text := self._ask("seen", state, seat), str):
            raise self.mistake("seen", f"returned {text!r:.200}, but must return text", state)
        return text

    def payoffs(self, state: State) -> Sequence[float]:
        given = self._ask("payoffs", state)
        try:
            payoffs = [float(given[seat]) for seat in range(len(given))]
        except (LookupError, TypeError, ValueError):
            payoffs = []
        if len(payoffs) != self.seats or not all(map(math.isfinite, payoffs)):
            problem = f"returned {given!r:.200}, but must return a number for each of {self.seats} seats"
            raise self.mistake("payoffs", problem, state)
        return payoffs

    def mistake(self, method: str, problem: str, state: State) -> InputError:
        """An error that points at the method's definition."""
        return InputError(f"{self._place(method)}: {method} {problem} (in the state {state!r:.200})")

    def _listed(self, given: Any, state: State, repeats: bool = False) -> tuple[Action, ...]:
        try:
            # The order of a set differs from process to process.
            actions = tuple(sorted(given, key=str) if isinstance(given, Set) else given)
            distinct = tuple(dict.fromkeys(actions))
        except TypeError:
            problem = f"returned {given!r:.200}, but must return a list of texts, numbers or tuples"
            raise self.mistake("actions", problem, state) from None
        if not actions:
            raise self.mistake("actions", "returned none, though turn says that the game goes on", state)
        return actions if repeats else distinct

    def _ask(self, method: str, *arguments: Any) -> Any:
        try:
            answer = getattr(self.rules, method)(*arguments)
            return list(answer) if method == "actions" and hasattr(answer, "__next__") else answer
        except Exception as error:
            place = raised_at(error, self._file()) or self._place(method)
            call = f"{method}({', '.join(f'{argument!r:.200}' for argument in arguments)})"
            raise InputError(f"{place}: {type(error).__name__}: {error}, in {call}") from None

    def _file(self) -> str:
        methods = (getattr(self.rules, name, None) for name in METHODS)
        return next((own.__code__.co_filename for own in methods if hasattr(own, "__code__")), "")  # type: ignore[union-attr]

    def _place(self, method: str) -> str:
        if code := getattr(inspect.unwrap(getattr(self.rules, method, str)), "__code__", None):
            return f"{code.co_filename}, line {code.co_firstlineno}"
        return self._file() or self.name


def raised_at(error: BaseException, file: str) -> str:
    """The last line that the error passed through in this file, or in one beside it."""
    frames = traceback.extract_tb(error.__traceback__)
    own = [frame for frame in frames if Path(frame.filename).parent == Path(file).parent]
    return f"{own[-1].filename}, line {own[-1].lineno}" if own else ""
