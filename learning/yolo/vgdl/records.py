"""The records that a tick works on. All lie within the `WORLD`, so that kernels pass a single pointer."""

from typing import Any

import numpy as np

from learning.yolo.observation import MAX_TYPES

MAX_SPRITES = 10_000
MAX_RULES = 10_000
MAX_ENDINGS = 1000
MAX_MEMBERS = 100_000
MAX_SIDE = 200
ROUTE_BYTES = 1 << 20
"""Holds every route of a level of 1,024 cells. Larger ones find some routes more than once."""
CERTAIN = 1 << 30
"""Probabilities are whole numbers, out of this."""
ANY = 1 << 30
"""The end of a range that has none."""
NONE = -1
"""In place of a type, a row, a cell or a direction."""
EDGE, TIME, DELAYED = -1, -2, -3
"""In place of a rule's second group. A delayed rule is what an `addTimer` sets off."""

World = Any
Sprite = Any
Kind = Any
Rule = Any
Group = Any
"""For annotations: one record each of the types below."""


def _record(*parts: tuple[Any, str]) -> np.dtype:
    return np.dtype([(name, dtype) for dtype, names in parts for name in names.split()], align=True)


GROUP = _record((np.int32, "start stop"))
"""A list of types, as a slice of `world.members`."""

SPRITE = _record(
    (np.float64, "speed"),  # in cells
    (np.int32, "id x y last_x last_y life health"),
    (np.int32, "counter memory goal_x goal_y"),  # for its class to use
    (np.int16, "kind next"),  # `next` is the row of the next sprite of its type
    (np.int16, "rested"),  # the ticks since it moved
    (np.int16, "pulled_by"),  # the `line` of the rule that pulled it in this tick
    (np.int8, "face_x face_y"),
    # A killed avatar is only disabled: it stays, and goes on colliding.
    (np.bool_, "killed disabled oriented started holds hunted"),
)

KIND = _record(
    (SPRITE, "template"),
    (GROUP, "family"),  # the types that its name covers
    (GROUP, "rivals"),  # those that keep it from being made, as parts of the same singleton
    (GROUP, "stypes ammo"),  # as its parameters list them
    (GROUP, "targets"),  # what it chases, or where it leads
    (np.int64, "behaviour cooldown limit value chance total cons sight spawn_x spawn_y least_ammo ammo_cost"),
    (np.int64, "health_limit trail"),
    (np.int64, "actions"),  # a bit for each; only an avatar has any
    (np.int64, "count first last"),  # how many there are in this tick, and the ends of their chain of rows
    (np.bool_, "glides stationary rotates hidden restless is_resource flees random_target"),
    (np.bool_, "by_sight by_path wanders picks steers turns_square"),
)

RULE = _record(
    (np.float64, "speed"),
    (GROUP, "stypes"),
    (np.int32, "effect first second points kill_points chance timer offset"),
    (np.int32, "stype other_stype resource counted value limit"),
    (np.int32, "least most"),  # the range in which the resource, or the number of the counted type, must lie
    (np.int16, "row line"),  # the rules that one line of a description gives have the same `line`
    (np.int16, "name shields"),  # places in `EFFECTS`: its own, and the one that it turns off
    (np.int8, "dx dy"),
    (np.bool_, "kills orients aligns pixel_perfect of_other frontal from_last capped repeating shielded"),
)

ENDING = _record((GROUP, "counted"), (np.int32, "result by_score least most variety"))
HOLDING = _record((np.int32, "owner resource amount"))
"""`owner` is a sprite's id."""
TIMER = _record((np.int32, "due rule"))

_ROWS, _CELLS = (np.int16, MAX_SPRITES), MAX_SIDE**2
WORLD = _record(
    (np.int64, "block width height"),  # a cell's pixels, and the field's cells
    (np.float64, "cells_per_pixel"),
    (np.int64, "kind_count rule_count ending_count sprite_count holding_count timer_count"),
    (np.int64, "now next_id score result random"),
    (np.int64, "avatar"),  # its row
    (GROUP, "order"),
    (SPRITE, "nobody"),  # stands for the edge, for time, and for a sprite that could not be made
    ((KIND, MAX_TYPES), "kinds"),
    ((RULE, MAX_RULES), "rules"),
    ((ENDING, MAX_ENDINGS), "endings"),
    ((np.int16, MAX_MEMBERS), "members"),
    ((SPRITE, MAX_SPRITES), "sprites"),
    ((HOLDING, MAX_SPRITES), "holdings"),
    ((TIMER, MAX_SPRITES), "timers"),
    (_ROWS, "ones others touching found"),  # working lists
    ((np.int8, _CELLS), "obstacles"),
    ((np.int32, _CELLS), "depths heap"),
    ((np.int32, 1024), "route_starts"),
    ((np.int8, ROUTE_BYTES), "routes"),
)
