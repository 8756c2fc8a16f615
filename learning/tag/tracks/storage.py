"""A track model as JSON."""

from __future__ import annotations

from typing import Any, NamedTuple, TypeVar

import numpy as np
import pandas as pd

from battlebayes.support.errors import InputError, between, whole_number
from learning.tag.game.rules import FREE, IT
from learning.tag.opponents.hypotheses import PARAMETERS_OF
from learning.tag.tracks.cues import CIRCUMSTANCES, VECTORS
from learning.tag.tracks.forecaster import MEMBERS, SPREAD_INPUTS, STEERING, Forecaster
from learning.tag.tracks.format1 import Blend
from learning.tag.tracks.network import Network
from learning.tag.tracks.situations import SIGHTS, Gauge
from learning.tag.tracks.styles import Candidates

KIND, VERSION = "tag track model", 2
_PLAIN = STEERING + 1
_INPUTS = 2 * (_PLAIN + VECTORS) + CIRCUMSTANCES
_NETWORK = [(_PLAIN,), (_INPUTS,), (_INPUTS,), (_INPUTS, -1), (-1,), (-1, 2), (2,)]
_BLEND = [
    (CIRCUMSTANCES,),
    (CIRCUMSTANCES,),
    (CIRCUMSTANCES + 1, -1),
    (-1, VECTORS),
    (VECTORS,),
    (CIRCUMSTANCES + 1,),
]
_UNTRAINED = {
    "networks": [],
    "prior": [1] * STEERING + [0.1] * (MEMBERS - STEERING),
    "spread": [0] * (SPREAD_INPUTS - 1) + [-1],
}
"""For a model of format 1 outside its walls: constant velocity, within a third of a stride."""
Layers = TypeVar("Layers", Network, Blend)


class Learned(NamedTuple):
    """All that a model takes from its training tracks."""

    coefficients: pd.DataFrame
    gauge: Gauge
    sides: dict[str, int]
    candidates: Candidates
    forecasters: dict[str, Forecaster]
    """By sight. Empty without a horizon."""
    blend: Blend | None = None
    lone_blend: Blend | None = None
    """For agents with no opponent in sight."""


def to_document(learned: Learned) -> dict[str, Any]:
    def listed(layers: Any) -> Any:
        if isinstance(layers := layers._asdict() if hasattr(layers, "_asdict") else layers, dict):
            return {name: listed(own) for name, own in layers.items()}
        return [*map(listed, layers)] if isinstance(layers, list) else np.asarray(layers).tolist()

    parts = {name: listed(getattr(learned, name)) for name in ("gauge", "forecasters", "blend", "lone_blend")}
    candidates = listed([*learned.candidates.values()])
    return {
        "coefficients": learned.coefficients.to_dict("list"),
        "sides": learned.sides,
        "candidates": candidates,
        **parts,
    }


def from_document(document: dict[str, Any]) -> Learned:
    tick, step, steady, walls, crowd = Gauge(**document["gauge"])
    tick, step = (between("a tick or a step", value, 1e-300, 1e16) for value in (tick, step))
    gauge = Gauge(tick, step, bool(steady), walls and _array(walls, (4,)).tolist(), bool(crowd))
    sides = {group: whole_number("a side", side, IT, FREE) for group, side in document["sides"].items()}
    candidates = {
        side: _array(document["candidates"][side], (-1, len(PARAMETERS_OF[side]))).clip(0, 1)
        for side in (IT, FREE)
    }
    blends = [(own := document.get(name)) and _layers(Blend, own, _BLEND) for name in ("blend", "lone_blend")]
    untrained = dict.fromkeys(SIGHTS if document["blend"] else (), _UNTRAINED)
    saved = document["forecasters"] if document["version"] > 1 else untrained
    forecasters = {sight: _forecaster(saved[sight]) for sight in gauge.sights if saved}
    return Learned(pd.DataFrame(document["coefficients"]), gauge, sides, candidates, forecasters, *blends)


def _forecaster(saved: dict[str, Any]) -> Forecaster:
    networks = [_layers(Network, own, _NETWORK) for own in saved["networks"]]
    prior = _array(saved["prior"], (MEMBERS,)).clip(1e-300)
    return Forecaster(networks, prior, _array(saved["spread"], (SPREAD_INPUTS,)))


def _layers(kind: type[Layers], saved: dict[str, Any], shapes: list[Any]) -> Layers:
    """A shape's -1 is the width of the hidden layer."""
    shapes = [[len(saved["outer"]) if size < 0 else size for size in shape] for shape in shapes]
    return kind(*map(_array, (saved[name] for name in kind._fields), shapes))


def _array(values: object, shape: Any) -> np.ndarray:
    array = np.asarray_chkfinite(values, dtype=float).reshape(shape)
    if not array.size:
        raise InputError("a table of numbers is empty")
    return array
