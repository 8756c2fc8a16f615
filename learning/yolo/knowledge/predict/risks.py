"""Where each sprite may be next tick, and what that means for the avatar."""

from typing import NamedTuple

import numpy as np
from numba.extending import register_jitable

from battlebayes.belief.rates import rate
from battlebayes.support.compiled import helper, inlined, integer, monomorphic
from learning.yolo.knowledge.learn.effects import MOVING
from learning.yolo.knowledge.observe import space
from learning.yolo.knowledge.observe import tallies as t
from learning.yolo.knowledge.observe.movement import NEGLIGIBLE
from learning.yolo.knowledge.observe.space import Grid, outside, overlap
from learning.yolo.knowledge.predict.tables import ACCOMPANIED, BUMPED, TOUCHED, Laws
from learning.yolo.observation import ACTIONS, NIL, STEPPED, Facts, Row

OPTION = np.dtype([
    ("chance", float),
    ("x", int), ("y", int),  # where the sprite meets others
    ("put_back", float),  # for a barred way, the probability of meeting them before it is put back; never 0
])  # fmt: skip
RISK = np.dtype([
    ("blocked", float), ("death", float),
    ("sure_death", float),  # without the kinds that move at random
    ("aim_x", int), ("aim_y", int), ("off_field", bool),
], align=True)  # fmt: skip
STAND = len(ACTIONS)
"""One more action, for an avatar that is put at some place and stays there."""
Point = tuple[int, int]


class Surroundings(NamedTuple):
    grid: Grid
    laws: Laws
    x: int
    y: int
    """Where the avatar starts."""
    near: np.ndarray
    """The rows that can bear on it."""
    options: np.ndarray
    """By row and way."""


@helper
def _find_near(
    sprites: np.ndarray, facts: Facts, contacts: np.ndarray, start: Point, near: np.ndarray
) -> int:
    """Within three cells, or four for a mover. Far ones count if they can wrap round."""
    count, size = 0, facts.cell_size
    for row in range(1, len(sprites)):
        sprite = sprites[row]
        dx, dy = abs(sprite.x - start[0]), abs(sprite.y - start[1])
        if min(dx, dy) < 4 * size and contacts[sprite.kind].matters:
            moves = contacts[sprite.kind].cycle > 0 or sprite.last_move == STEPPED
            opposite = dx >= (facts.width - 4) * size or dy >= (facts.height - 4) * size
            near[count] = row
            count += max(dx, dy) < (3 + moves) * size or (moves and opposite and min(dx, dy) < 2 * size)
    return count


@register_jitable
def look_around(sprites: np.ndarray, facts: Facts, laws: Laws, start: Point) -> Surroundings:
    """The grid is not indexed yet, and every sprite that is near stays put."""
    near, options = np.empty(len(sprites), dtype=np.int64), np.empty((len(sprites), NIL + 1), OPTION)
    near = near[: _find_near(sprites, facts, laws.contacts, start, near)]
    for row in near:
        _stay(sprites[row], options[row])
    return Surroundings(
        space.grid_for(sprites, facts, len(laws.kinds) - 1), laws, start[0], start[1], near, options
    )


@inlined
def may_move(sprite: Row, laws: Laws) -> bool:
    """A sprite of a kind never met is judged by itself."""
    return laws.contacts[sprite.kind].cycle > 0 or (
        laws.kinds[sprite.kind].seen == 0 and sprite.last_move == STEPPED
    )


@inlined
def _stay(sprite: Row, options: np.ndarray) -> None:
    for way in range(NIL + 1):
        option = options[way]
        option.chance, option.x, option.y, option.put_back = way == NIL, sprite.x, sprite.y, 0


@helper
def fill_options(grid: Grid, laws: Laws, row: int, aim: Point, options: np.ndarray) -> None:
    """For an avatar that aims at a place."""
    sprite, facts, kind = grid.sprites[row], grid.facts, grid.sprites[row].kind
    tally, contact = laws.kinds[kind], laws.contacts[kind]
    _stay(sprite, options)
    step, due = t.next_step(sprite, tally, facts.cell_size), t.is_due(sprite, tally, facts.tick, integer(1))
    beneath = space.kinds_under(grid, row) if due else 0
    sense, total, barred = space.sense_on(laws.pairs, kind, grid.under, beneath), 0.0, 0
    for way in range(NIL):
        if due:
            context = t.context_of(sprite, tally, sense, way)
            bearing = t.bearing_of(sprite, aim, way, step, facts.cell_size)
            options[way].chance = laws.rates[kind, sprite.age % max(contact.cycle, 1), context, bearing]
        else:
            options[way].chance = rate(tally.rest_moves, tally.rests, base=0.0, strength=1.0) / NIL
        total += options[way].chance
    for way in range(NIL):
        option, (dx, dy) = options[way], space.shift(sprite, tally, facts, way, step)
        option.chance, option.x, option.y = option.chance / max(total, 1), sprite.x + dx, sprite.y + dy
        options[NIL].chance -= option.chance
        if due and (option.chance > NEGLIGIBLE or contact.random):
            count = space.kinds_ahead(grid, row, dx, dy, beneath)
            barrier = space.barrier_among(laws.pairs, kind, grid.found, count)
            if barrier >= 0:
                pair = laws.pairs[kind, barrier]
                option.put_back, barred = 1e-9 + t.lateness(pair) * (pair.slipped > 0), barred + 1
    if barred and contact.random:
        _press(
            options,
            barred,
            overlap(sprite.x - grid.sprites[0].x, sprite.y - grid.sprites[0].y, facts.cell_size),
        )


@helper
def _press(options: np.ndarray, barred: int, slipping: bool) -> None:
    """A wanderer that takes no free way is pressing on a barrier, and may meet the avatar there.

    If it is `slipping`, in the living avatar's place, that barrier is one that lets it slip by.
    """
    still = options[NIL]
    pressing, still.chance = still.chance / barred, 0.0
    for way in range(NIL):
        option, late = options[way], options[way].put_back
        if late > 0:
            chance = option.chance + pressing
            option.chance = chance * late + slipping * pressing * (1 - late)
            still.chance += chance - option.chance


@inlined
def touch_chance(options: np.ndarray, x: int, y: int, size: int) -> float:
    chance = 0.0
    for way in range(NIL + 1):
        chance += options[way].chance * overlap(options[way].x - x, options[way].y - y, size)
    return chance


@helper
def manner_of(around: Surroundings, kind: int, aim: Point) -> int:
    """For an avatar that aims at a place and stands on a kind."""
    sprites, facts, contacts = around.grid.sprites, around.grid.facts, around.laws.contacts
    companion, start = contacts[kind].companion, (integer(sprites[0].x), integer(sprites[0].y))
    if companion == MOVING:
        return TOUCHED if aim == start else ACCOMPANIED
    x, y = start if outside(aim[0], aim[1], facts) else aim
    for row in around.near[: len(around.near) * (companion >= 0)]:
        there = touch_chance(around.options[row], x, y, facts.cell_size) > 0.5
        if there and contacts[sprites[row].kind].stands_for == companion:
            return ACCOMPANIED
    return TOUCHED


@inlined
def edge_side(around: Surroundings, aim: Point) -> int:
    return NIL if aim == (around.x, around.y) else space.way_of(aim[0] - around.x, aim[1] - around.y)


@helper
def block_chance(around: Surroundings, dx: int, dy: int) -> float:
    """That the avatar's try to shift is blocked."""
    if dx == 0 and dy == 0:
        return 0.0
    grid = around.grid
    contacts = around.laws.contacts
    size = around.grid.facts.cell_size
    x = around.x + dx
    y = around.y + dy
    free = 1.0 - contacts[grid.edge].blocks[space.way_of(dx, dy)] * outside(x, y, grid.facts)
    for row in around.near:
        sprite, contact = grid.sprites[row], contacts[grid.sprites[row].kind]
        side = space.side_of(sprite, around.x, around.y, size)
        chance = contact.blocks[side] * touch_chance(around.options[row], x, y, size)
        if contact.pushable and overlap(sprite.x - x, sprite.y - y, size):
            shift_x, shift_y = space.one_cell(dx, dy, size)
            for at in range(space.kinds_at(grid, row, shift_x, shift_y)):
                chance = max(chance, around.laws.fates[sprite.kind, grid.found[at]].stops)
        free *= 1 - chance
    return 1 - free


@helper
def _death_chance(around: Surroundings, aim: Point, end: Point, killers: np.ndarray) -> tuple[float, float]:
    """With and without random kinds. `killers` is left with each kind's own probability of killing."""
    facts = around.grid.facts
    contacts = around.laws.contacts
    edge = around.grid.edge
    size = around.grid.facts.cell_size
    for kind in range(edge):
        killers[kind] = 0
    fall = contacts[edge].kills[TOUCHED if end == aim else BUMPED, edge_side(around, aim)]
    killers[edge] = max(contacts[edge].brood_kills, fall * outside(aim[0], aim[1], facts))
    for row in around.near:
        sprite, touch, bump = around.grid.sprites[row], 0.0, 0.0
        for way in range(NIL + 1):
            option = around.options[row, way]
            if overlap(option.x - end[0], option.y - end[1], size):
                touch += option.chance
            elif overlap(option.x - aim[0], option.y - aim[1], size):
                bump += option.chance
        if touch + bump > 0:
            contact, side = contacts[sprite.kind], space.side_of(sprite, around.x, around.y, size)
            kills = (
                touch * contact.kills[manner_of(around, sprite.kind, aim), side]
                + bump * contact.kills[BUMPED, side]
            )
            # Sprites of one kind follow one rule, so meeting several is no deadlier than meeting one.
            killers[sprite.kind] += max(kills - (touch + bump) * killers[sprite.kind], 0)
            if contact.cycle == 0 and facts.tick % contact.brood_period == 0:
                killers[sprite.kind] += (1 - killers[sprite.kind]) * touch * contact.brood_kills
    safe, safe_from_sure = 1.0, 1.0
    for kind in range(edge + 1):
        safe *= 1 - killers[kind]
        safe_from_sure *= 1 - killers[kind] * (not contacts[kind].random)
    return 1 - safe, 1 - safe_from_sure


@monomorphic
def assess(
    sprites: np.ndarray,
    facts: Facts,
    laws: Laws,
    place: Point,
    actions: Point,
    risks: np.ndarray,
    killers: np.ndarray,
) -> bool:
    """Fill `risks` for a range of actions; `place` is for `STAND`. False for another game's sprites.

    With no room in `killers`, deaths are not worked out.
    """
    if not space.kinds_fit(sprites, len(laws.kinds) - 1):
        return False
    avatar, indexed = sprites[0], False
    x, y = place if actions[0] == STAND else (integer(avatar.x), integer(avatar.y))
    around = look_around(sprites, facts, laws, (x, y))
    for action in range(actions[0], actions[1]):
        dx, dy = (0, 0) if action == STAND else t.aim(avatar, laws.kinds[avatar.kind], facts, action)
        risk, aim = risks[action], (x + dx, y + dy)
        risk.aim_x, risk.aim_y, risk.off_field = x + dx, y + dy, outside(x + dx, y + dy, facts)
        for row in around.near:
            contact = laws.contacts[sprites[row].kind]
            moves = may_move(sprites[row], laws) and (len(killers) > 0 or contact.solid)
            if not indexed and (moves or contact.pushable):
                space.index(around.grid, len(sprites))
                indexed = True
            if moves and (action == actions[0] or contact.heeds):
                fill_options(around.grid, laws, row, aim, around.options[row])
        risk.blocked = block_chance(around, dx, dy)
        if len(killers) == 0:
            continue
        risk.death, risk.sure_death = _death_chance(around, aim, aim, killers)
        if risk.blocked > 0.001:
            death, sure_death = _death_chance(around, aim, (x, y), killers)
            risk.death += risk.blocked * (death - risk.death)
            risk.sure_death += risk.blocked * (sure_death - risk.sure_death)
    return True
