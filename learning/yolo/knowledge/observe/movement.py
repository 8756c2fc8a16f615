"""Tallying how the avatar and the other sprites moved in one step.

Each sprite gets a *place*, where it met others. That is not always where it is seen next, since a blocked
sprite is put back and a destroyed one is not seen at all.
"""

from typing import NamedTuple

import numpy as np

from battlebayes.support.compiled import helper, integer
from learning.yolo.knowledge.observe import space
from learning.yolo.knowledge.observe import tallies as t
from learning.yolo.knowledge.observe.space import Grid, overlap
from learning.yolo.observation import JUMPED, NIL, STEP_X, STEP_Y, UNMOVED, Facts, Row

PLACE = np.dtype([(name, np.int32) for name in (
    "kind", "x", "y",
    "next",  # its row in the next observation, or -1
    "active",  # whether it can start a collision
    "pushed",  # by the avatar, or `SHUNTED` by what that pushed
    "ways", "stride",  # for one that vanished: the ways that it may have gone, as bits, and how far
)])  # fmt: skip
PUSHED, SHUNTED = 1, 2
SURE, POSSIBLE, NEGLIGIBLE = 0.9, 0.02, 0.002
"""Rates of taking a way, above which: it is tried even if no move shows; a vanished sprite may have gone
there; and it is worth looking at what lies there."""
STEADY, REFUSED = 30, 2
"""A player may idle, so the avatar's period is its shortest wait, once that has been seen this often or
this many moves onto free ground have come to nothing."""


class Scene(NamedTuple):
    grid: Grid
    """Of the sprites before the step."""
    after: np.ndarray
    places: np.ndarray
    """By row of `grid`, with one more for a shot."""
    kinds: np.ndarray
    pairs: np.ndarray


@helper
def _vote_step(tally: Row, step: int, size: int) -> None:
    """Keep the commonest step by a running majority vote."""
    if tally.step_votes == 0:
        tally.step, tally.step_cell_size = step, size
    agrees = abs(step * tally.step_cell_size - tally.step * size) < max(size, tally.step_cell_size)
    tally.step_votes += 1 if agrees else -1


@helper
def track_avatar(scene: Scene, later: Facts, action: int) -> None:
    grid, facts, avatar = scene.grid, scene.grid.facts, scene.grid.sprites[0]
    tally, dx, dy = scene.kinds[avatar.kind], scene.after[0].x - avatar.x, scene.after[0].y - avatar.y
    step, along = t.usual_step(tally, facts.cell_size), dx * STEP_X[action] + dy * STEP_Y[action]
    went_on = 2 * (dx * facts.facing_x + dy * facts.facing_y) > step
    if action >= NIL:
        tally.idles += 1
        tally.coasts += went_on
        return
    obeyed = along > 0 and (2 * along > step or (along == abs(dx) + abs(dy) and tally.step_votes < 2))
    turned = later.facing_x != facts.facing_x or later.facing_y != facts.facing_y
    tally.turns_moving += turned and obeyed
    tally.turns_still += turned and not obeyed
    if t.is_about_turn(facts, action) and avatar.wait + 1 >= tally.period:
        tally.offered[t.ABOUT] += 1
        tally.taken[t.ABOUT] += turned or obeyed
    free = not turned and avatar.wait + 1 >= tally.period
    for at in range(space.kinds_at(grid, integer(0), STEP_X[action] * step, STEP_Y[action] * step)):
        pair = scene.pairs[avatar.kind, grid.found[at]]
        pair.entered += obeyed
        free = free and pair.entered > 0
    tally.steered[action] += obeyed or free or (went_on and not turned)
    if obeyed:
        tally.obeyed[action] += 1
        _vote_step(tally, along, facts.cell_size)
        tally.waits[min(avatar.wait + 1, t.LONGEST_WAIT - 1)] += 1
        shortest = 1
        while tally.waits[shortest] == 0:
            shortest += 1
        refused = 0
        for way in range(NIL):
            refused += tally.steered[way] - tally.obeyed[way]
        tally.period = shortest if tally.waits[shortest] > STEADY or refused >= REFUSED else 1


@helper
def _track_shunts(scene: Scene, row: int) -> None:
    """A row of boxes may move as one. Those that the first shoved did not move by themselves."""
    grid, places = scene.grid, scene.places
    dx, dy = places[row].x - grid.sprites[row].x, places[row].y - grid.sprites[row].y
    while row:
        count, row = space.gather(grid, integer(places[row].x), integer(places[row].y)), 0
        for at in range(count):
            sprite, place = grid.sprites[grid.found[at]], places[grid.found[at]]
            if not place.pushed and place.x - sprite.x == dx and place.y - sprite.y == dy:
                place.pushed, place.active, row = SHUNTED, 1, grid.found[at]


@helper
def track_push(scene: Scene, row: int, aim_x: int, aim_y: int) -> None:
    """For a sprite that stood where the avatar tried to go."""
    sprite = scene.grid.sprites[row]
    place = scene.places[row]
    after = scene.after
    size = scene.grid.facts.cell_size
    tally, avatar = scene.kinds[sprite.kind], after[0]
    if place.next < 0:
        dx, dy = space.one_cell(aim_x, aim_y, size)
        reborn = False  # A box may turn into another as it is pushed.
        for new in range(1, len(after)):
            reborn |= after[new].age == 0 and after[new].x == sprite.x + dx and after[new].y == sprite.y + dy
        if reborn or not t.is_pushable(tally):
            tally.trod += 1
            tally.shoved += reborn
        if t.is_pushable(tally):
            place.x, place.y, place.pushed, place.active = sprite.x + dx, sprite.y + dy, PUSHED, 1
    elif avatar.x == scene.places[0].x and avatar.y == scene.places[0].y:
        if tally.moves >= tally.shoved and sprite.dx * aim_x + sprite.dy * aim_y > 0:
            return  # It was going that way already.
        onward = (place.x - sprite.x) * aim_x + (place.y - sprite.y) * aim_y > 0
        gave_way = onward and not overlap(place.x - avatar.x, place.y - avatar.y, size)
        tally.trod += 1
        tally.shoved += gave_way
        if gave_way and t.is_pushable(tally):
            place.pushed, place.active = PUSHED, 1
            _track_shunts(scene, row)


@helper
def _tally_jump(sprite: Row, tally: Row, dx: int, dy: int) -> None:
    along = dx * sprite.dx + dy * sprite.dy
    tally.wraps += along < 0
    if along == 0 and dx == 0 and sprite.dx != 0:
        tally.drop = dy * t.UNIT // abs(sprite.dx)


@helper
def _tally_step(sprite: Row, tally: Row, dx: int, dy: int, facts: Facts) -> None:
    size, waited = facts.cell_size, sprite.wait + 1
    if sprite.last_move == UNMOVED:
        late = int(sprite.age < facts.tick)
        tally.first_move[late] = min(tally.first_move[late], waited) if tally.first_move[late] else waited
    elif waited < t.LONGEST_WAIT:
        tally.waits[waited] += 1
        tally.period = waited if tally.waits[waited] > tally.waits[tally.period] else tally.period
    _vote_step(tally, abs(dx) + abs(dy), size)
    tally.moves += 1
    tally.widest_x = max(tally.widest_x, (abs(dx) * t.UNIT * t.UNIT + size - 1) // size)
    tally.widest_y = max(tally.widest_y, (abs(dy) * t.UNIT * t.UNIT + size - 1) // size)


@helper
def track_sprite(scene: Scene, choices: np.ndarray, row: int) -> None:
    """For a sprite that moved, or whose kind does."""
    sprite, place, facts = scene.grid.sprites[row], scene.places[row], scene.grid.facts
    tally, dx, dy, taken = scene.kinds[sprite.kind], place.x - sprite.x, place.y - sprite.y, integer(NIL)
    place.active = 1
    if dx != 0 or dy != 0:
        if scene.after[place.next].last_move == JUMPED:
            _tally_jump(sprite, tally, dx, dy)
            return
        _tally_step(sprite, tally, dx, dy, facts)
        taken = space.way_of(dx, dy)
    if t.is_due(sprite, tally, facts.tick, integer(1)):
        _track_choice(scene, choices, row, taken)
    else:
        tally.rests += 1
        tally.rest_moves += taken != NIL


@helper
def _track_choice(scene: Scene, choices: np.ndarray, row: int, taken: int) -> None:
    """Tally the ways that were free and the one taken. If no move shows, work out where it went."""
    grid, sprite, place = scene.grid, scene.grid.sprites[row], scene.places[row]
    tally, beneath, sure = scene.kinds[sprite.kind], space.kinds_under(grid, row), False
    for at in range(beneath * (taken != NIL and sprite.last_move != UNMOVED)):
        pair = scene.pairs[sprite.kind, grid.under[at]]
        pair.crossed += 1
        pair.reversed += sprite.dx * STEP_X[taken] + sprite.dy * STEP_Y[taken] < 0
    sense = space.sense_on(scene.pairs, sprite.kind, grid.under, beneath)
    step = t.next_step(sprite, tally, grid.facts.cell_size)
    aim = integer(scene.places[0].x), integer(scene.places[0].y)
    for way in range(NIL):
        context = t.context_of(sprite, tally, sense, way)
        rate = t.usual_rate(tally, context)
        dx, dy = space.shift(sprite, tally, grid.facts, way, step)
        if taken == NIL and rate > SURE:
            place.x, place.y, place.ways, place.stride, sure = sprite.x + dx, sprite.y + dy, 0, 0, True
        if place.next < 0:
            if rate > POSSIBLE and not sure:
                place.ways, place.stride = place.ways | 1 << way, step
            continue
        count = space.kinds_ahead(grid, row, dx, dy, beneath) if way == taken or rate > NEGLIGIBLE else 0
        free = True
        for at in range(count):
            pair = scene.pairs[sprite.kind, grid.found[at]]
            pair.faced += int(rate * t.UNIT)
            pair.entered += t.UNIT * (way == taken)
            free = free and pair.entered > 0
        if free and space.barrier_among(scene.pairs, sprite.kind, grid.found, count) < 0:
            bearing = t.bearing_of(sprite, aim, way, step, grid.facts.cell_size)
            choice = choices[sprite.kind, min(sprite.age, t.AGES), context, bearing]
            tally.offered[context] += 1
            tally.taken[context] += way == taken
            choice.offered += 1
            choice.taken += way == taken


@helper
def track_hold_up(scene: Scene, row: int, eventful: bool) -> None:
    """For a wanderer beside the avatar that was due to move and did not, so that some barrier put it back.

    Whether it met the avatar before or after that depends on the barrier. It shows when the avatar takes the
    wanderer's place and nothing happens. Each barrier around gets its share of that evidence.
    """
    grid, sprite, size = scene.grid, scene.grid.sprites[row], scene.grid.facts.cell_size
    tally, gap_x, gap_y = scene.kinds[sprite.kind], sprite.x - scene.after[0].x, sprite.y - scene.after[0].y
    together, step = overlap(gap_x, gap_y, size), t.next_step(sprite, tally, size)
    beneath, total = space.kinds_under(grid, row), 0.0
    for turn in range(2 * NIL):  # Once round to add up the weights, and once to share them out.
        way = turn % NIL
        dx, dy = STEP_X[way] * step, STEP_Y[way] * step
        count = space.kinds_ahead(grid, row, dx, dy, beneath)
        barrier = space.barrier_among(scene.pairs, sprite.kind, grid.found, count)
        if barrier < 0:
            continue
        pair, there = scene.pairs[sprite.kind, barrier], overlap(gap_x + dx, gap_y + dy, size)
        late, rate = t.lateness(pair), t.usual_rate(tally, t.context_of(sprite, tally, integer(1), way))
        weight = (0.1 + rate) * (1 - late if eventful else late)
        if turn < NIL:
            total += weight
        elif together and not there:
            pair.barred += int(t.UNIT * weight / total)
            pair.slipped += int(t.UNIT * weight / total) * (not eventful)
        if (together and not there and not eventful) or (there and eventful and late > 0.5):
            scene.places[row].x, scene.places[row].y = sprite.x + dx, sprite.y + dy
