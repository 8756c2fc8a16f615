"""How lucky a shooter was in a game: control variates, each of which averages exactly zero.

Take one ship, and suppose the others' true places known. If the hider lays all its layouts equally often, the
ship is equally likely in every placement that avoids the others and would have given the same answers so far.
Counting those gives each shot's true chance of hitting it, with no solver and on any board. The *surprise*,
hit less chance, averages zero whatever the shooter does. So does the surprise times anything that was known
before the shot, such as an estimate of the shots that a hit would save. The better those estimates,
the more of the variance goes; a poor one adds no bias.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from battlebayes.game import Fleet
from battlebayes.inference.uniform import UniformLayouts
from battlebayes.players.hiders import EdgesHider, SpreadHider, UniformHider


class Game(NamedTuple):
    fleet: Fleet
    shots: Sequence[int]


def known_layouts(hider: object) -> UniformLayouts | None:
    """The layouts that this hider lays equally often, or None if that does not tell a shot's chance.

    Under 471 it does not, since the peeks are evidence too.
    """
    simple = type(hider) in (UniformHider, EdgesHider, SpreadHider)  # Their subclasses choose among layouts.
    return hider.layouts if simple and isinstance(hider, UniformHider) and not hider.rules.points else None


def controls(layouts: UniformLayouts, played: Sequence[Game]) -> np.ndarray:
    """A row of control variates for each game. Its fleet must have been drawn from `layouts`."""
    games = _Games(layouts, played)
    by_shot = [(games.surprise * worth).sum(axis=(0, 2)) for worth in _worths_of_a_hit(games)]
    return np.column_stack([*by_shot, *games.placement_luck()])


def _worths_of_a_hit(games: _Games) -> Iterator[np.ndarray]:
    """Estimates of the shots that a hit saves, for a regression to weigh.

    A game lasts as long as its longest hunt. A shooter that counts placements hunts a ship for a time that
    grows with the room left to it; one that shoots a pattern, for a time that grows with the unshot cells.
    The factors only bring the estimates to about the scale of shots.
    """
    unfound, lengths = games.hits_before == 0, games.board.lengths[:, None, None]
    others_unfound = unfound.sum(axis=0) - unfound
    last, unshot = unfound & (others_unfound == 0), np.arange(games.cells, 0, -1)
    by_room = _shortening(unfound * games.room / lengths / 2, 2)
    by_root = _shortening(unfound * np.sqrt(games.room / lengths) * 3, 3)
    yield from (by_room, by_room * lengths / 3, by_root, by_root * games.chance, by_root * last)
    yield _shortening(unfound * unshot / 2, 3)
    yield from (last * unshot / np.sqrt(lengths), unfound * unshot * lengths / 30)
    # A miss beside a wounded ship is wasted, unless it also hunts the others.
    yield from (~unfound, ~unfound / (1 + others_unfound))


def _shortening(hunts: np.ndarray, power: int) -> np.ndarray:
    """How much shorter the longest hunt is without each. A norm approximates the expected maximum."""
    total = (hunts**power).sum(axis=0)
    return total ** (1 / power) - np.maximum(total - hunts**power, 0) ** (1 / power)


class _Games:
    """Arrays are indexed `[ship, game, shot]`, or by cell or placement in place of shot."""

    def __init__(self, layouts: UniformLayouts, played: Sequence[Game]) -> None:
        self.board, self.allowed, self.cells = layouts.board, layouts.allowed, layouts.board.rules.cells
        self.truth = np.array([game.fleet.layout for game in played]).T
        self.ships = range(len(self.truth))
        self.shot_at = np.full((len(played), self.cells), self.cells)
        """For each game and cell, the number of the shot there; `cells` for never."""
        for times, game in zip(self.shot_at, played, strict=True):
            times[list(game.shots)] = range(len(game.shots))
        boxes = self.board.boxes[np.c_[self.ships], self.truth]
        gaps = self.board.gaps_to_cells(boxes, np.arange(self.cells))
        self.holds, self.beside, self.closes = gaps == 0, gaps == 1, gaps <= self.board.clearance
        self.free = [
            self.allowed[ship] & ~self._over(ship, self._by_others(self.closes, ship)).any(axis=1)
            for ship in self.ships
        ]
        """The placements that the other ships leave to each."""
        hits = np.array([self._tally(self.shot_at, holds) for holds in self.holds])[..., :-1]
        self.hits_before = hits.cumsum(axis=2) - hits
        ruled_out = np.array([self._tally(self._told_apart(ship), self.free[ship]) for ship in self.ships])
        otherwise = ruled_out[..., :-1] / _remaining(ruled_out)  # The chance of the answer that did not come.
        self.chance = np.where(hits, 1 - otherwise, otherwise)
        self.surprise = hits - self.chance

    @cached_property
    def room(self) -> np.ndarray:
        """How many placements neither a shot nor a found ship has closed."""
        found = np.where(self.holds, self.shot_at, self.cells).min(axis=2, keepdims=True)
        closed = np.minimum(self.shot_at, np.where(self.closes, found, self.cells).min(axis=0))
        closings = [
            self._tally(self._over(ship, closed).min(axis=1), self.allowed[ship]) for ship in self.ships
        ]
        return _remaining(np.array(closings))

    def placement_luck(self) -> np.ndarray:
        """How much more than is usual the ships lie on likely cells, touch, and have cells beside them."""
        heat = self.board.per_cell(self.allowed.astype(float))
        heat_under = self.board.per_placement(heat / heat.mean()) / self.board.lengths[:, None]
        coast, luck = self.board.alongside(np.ones(self.cells)), np.zeros((3, len(self.shot_at)))
        for ship, free in enumerate(self.free):
            touches = self._over(ship, self._by_others(self.beside, ship)).any(axis=1)
            traits = np.stack(np.broadcast_arrays(heat_under[ship], touches, coast[ship]))
            usual = (traits * free).sum(axis=2) / free.sum(axis=1)
            luck += traits[:, range(len(free)), self.truth[ship]] - usual
        return luck

    def _told_apart(self, ship: int) -> np.ndarray:
        """For each placement, the first shot that it would have answered otherwise than the true one did."""
        hit_instead = self._over(ship, np.where(self.holds[ship], self.cells, self.shot_at)).min(axis=1)
        own = self._cells_of(ship)[:, self.truth[ship]].T
        missed = ~(own[:, :, None, None] == self._cells_of(ship)).any(axis=2)
        times = np.take_along_axis(self.shot_at, own, axis=1)[:, :, None]
        return np.minimum(hit_instead, np.where(missed, times, self.cells).min(axis=1))

    def _cells_of(self, ship: int) -> np.ndarray:
        """`[step along the ship, placement]`. Those that do not fit get any cell."""
        down, first = np.divmod(np.arange(2 * self.cells), self.cells)
        steps = np.arange(self.board.lengths[ship])[:, None]
        return (first + steps * np.where(down, self.board.rules.cols, 1)) % self.cells

    def _over(self, ship: int, by_cell: np.ndarray) -> np.ndarray:
        """`[game, step along the ship, placement]`"""
        return by_cell[:, self._cells_of(ship)]

    def _by_others(self, marked: np.ndarray, ship: int) -> np.ndarray:
        return np.asarray(np.delete(marked, ship, axis=0).any(axis=0))

    def _tally(self, times: np.ndarray, counted: np.ndarray) -> np.ndarray:
        """For each game, how many of its `counted` times fall on each shot, and last on none."""
        games, width = len(times), self.cells + 1
        slots = (times + width * np.arange(games)[:, None])[np.broadcast_to(counted, times.shape)]
        return np.bincount(slots, minlength=games * width).reshape(games, width)


def _remaining(tally: np.ndarray) -> np.ndarray:
    """Before each shot, how many have yet to fall."""
    return tally[..., ::-1].cumsum(axis=-1)[..., :0:-1]
