"""The likeliest next state."""

from typing import NamedTuple

import numpy as np

from battlebayes.support.compiled import helper, integer, monomorphic
from battlebayes.support.splitmix import mix
from learning.yolo.knowledge.observe import space
from learning.yolo.knowledge.observe import tallies as t
from learning.yolo.knowledge.observe.census import take_census
from learning.yolo.knowledge.observe.movement import POSSIBLE, SURE
from learning.yolo.knowledge.observe.space import Grid, outside, overlap
from learning.yolo.knowledge.predict import risks
from learning.yolo.knowledge.predict.risks import Point, Surroundings
from learning.yolo.knowledge.predict.tables import BUMPED, TOUCHED, Laws
from learning.yolo.observation import NIL, SPRITE, STEP_X, STEP_Y, Facts, remember

DESTINATION = np.dtype([(name, np.int32) for name in (
    "kind", "x", "y",
    "way", "better_way",  # the option that it takes, or -1 for a sprite that does not move by itself
    "active",  # whether it can start a collision
    "removed", "remover",  # a kind, or -1 for old age
)])  # fmt: skip
MAX_EFFECTS = 32


class Foreseen(NamedTuple):
    sprites: np.ndarray
    """Empty for an observation of another game."""
    facing_x: int
    facing_y: int
    effects: int
    """How many the avatar met with."""
    alive: bool
    points: float
    """From the collisions of others."""
    novelty: float


@helper
def _move_others(around: Surroundings, ends: np.ndarray, aim: Point) -> None:
    grid, laws = around.grid, around.laws
    for row in range(1, len(grid.sprites)):
        sprite, end, options = grid.sprites[row], ends[row], around.options[row]
        end.kind = sprite.kind
        end.x = sprite.x
        end.y = sprite.y
        end.way = -1
        end.active = sprite.age < grid.facts.tick
        end.removed, end.remover = end.active and sprite.age + 1 == laws.contacts[sprite.kind].lifetime, -1
        if risks.may_move(sprite, laws):
            risks.fill_options(grid, laws, row, aim, options)
            end.way, end.active = NIL, 1
            for way in range(NIL):
                end.way = way if options[way].chance > options[end.way].chance else end.way
            end.x, end.y = options[end.way].x, options[end.way].y


@helper
def _move_avatar(around: Surroundings, ends: np.ndarray, dx: int, dy: int) -> float:
    """Return the novelty of what it pushes."""
    sprites, size, novelty = around.grid.sprites, around.grid.facts.cell_size, 0.0
    moves = (dx != 0 or dy != 0) and risks.block_chance(around, dx, dy) < 0.5
    ends[0].kind, ends[0].x, ends[0].y = sprites[0].kind, around.x + dx * moves, around.y + dy * moves
    for row in around.near[: len(around.near) * moves]:
        sprite, end = sprites[row], ends[row]
        if around.laws.contacts[sprite.kind].pushable and overlap(
            sprite.x - ends[0].x, sprite.y - ends[0].y, size
        ):
            shift_x, shift_y = space.one_cell(dx, dy, size)
            end.x, end.y, end.active, end.way = sprite.x + shift_x, sprite.y + shift_y, 1, -1
            novelty = max(novelty, around.laws.contacts[sprite.kind].novelty)
    return novelty


@helper
def _typical_way(grid: Grid, laws: Laws, row: int, options: np.ndarray) -> int:
    """The likeliest option among those with the likeliest consequence, which several may share."""
    ends, kind, marks, eventful = grid.sprites, grid.sprites[row].kind, 0, 0.0
    for way in range(NIL + 1):
        option = options[way]
        if option.chance > POSSIBLE:
            touches = overlap(option.x - ends[0].x, option.y - ends[0].y, grid.facts.cell_size)
            mark = touches and laws.contacts[kind].acts[TOUCHED, NIL] > 0.5
            for at in range(space.gather(grid, option.x, option.y)):
                other = ends[grid.found[at]].kind
                fatal = max(laws.fates[kind, other].vanishes, laws.fates[other, kind].vanishes) > 0.5
                mark |= fatal and grid.found[at] != row
            marks, eventful = marks | mark << way, eventful + mark * option.chance
    best, most = integer(NIL), -1.0
    for way in range(NIL + 1):
        if (marks >> way & 1) == (eventful > 0.5) and options[way].chance > most:
            best, most = way, options[way].chance
    return best


@helper
def _reconsider(grid: Grid, laws: Laws, options: np.ndarray, count: int) -> None:
    """Let each sprite whose way is in doubt take its typical one, and leave the grid indexed."""
    space.index(grid, count)
    changed = False
    for row in range(1, count):
        end = grid.sprites[row]
        doubtful = end.way >= 0 and options[row, end.way].chance < SURE
        end.better_way = _typical_way(grid, laws, row, options[row]) if doubtful else end.way
    for row in range(1, count):
        end = grid.sprites[row]
        if end.better_way != end.way:
            option, changed = options[row, end.better_way], True
            end.way, end.x, end.y = end.better_way, option.x, option.y
    if changed:
        space.index(grid, count)


@helper
def _strike(grid: Grid, fates: np.ndarray, count: int) -> tuple[float, float]:
    """Mark the sprites that others remove. Return the points for them, and the greatest novelty."""
    ends, points, novelty = grid.sprites, 0.0, 0.0
    for row in range(1, count):
        end = ends[row]
        if not end.active:
            continue
        if outside(end.x, end.y, grid.facts) and fates[end.kind, grid.edge].vanishes > 0.5:
            end.removed, end.remover, points = 1, grid.edge, points + fates[end.kind, grid.edge].points
        for at in range(space.gather(grid, integer(end.x), integer(end.y))):
            for first, second in ((row, integer(grid.found[at])), (integer(grid.found[at]), row)):
                victim, fate = ends[first], fates[ends[first].kind, ends[second].kind]
                novelty = max(novelty, fate.novelty * (first != second))
                if first != second and not victim.removed and fate.vanishes > 0.5:
                    victim.removed, victim.remover, points = 1, ends[second].kind, points + fate.points
    return points, novelty


@helper
def _collide(
    around: Surroundings, ends: np.ndarray, aim: Point, effects: np.ndarray
) -> tuple[int, bool, float]:
    """List the effects that the avatar meets. Return how many, whether it lives, and the novelty."""
    sprites, size, avatar = around.grid.sprites, around.grid.facts.cell_size, ends[0]
    x, y, count, alive, novelty = avatar.x, avatar.y, 0, True, 0.0
    for row in around.near:
        end, contact = ends[row], around.laws.contacts[ends[row].kind]
        touched = overlap(end.x - x, end.y - y, size)
        if not (touched or overlap(end.x - aim[0], end.y - aim[1], size)):
            continue
        manner = risks.manner_of(around, end.kind, aim) if touched else BUMPED
        at = (manner, space.side_of(sprites[row], around.x, around.y, size))
        novelty = max(novelty, contact.novelty * (touched or not contact.pushable))
        repeated = (
            end.remover >= 0 if contact.removes[at] else space.among(contact.effect[at], effects, count)
        )
        if repeated or count == MAX_EFFECTS or (contact.dies[at] and not alive):
            continue
        effects[count], count, alive = contact.effect[at], count + 1, alive and not contact.dies[at]
        if contact.removes[at]:
            end.removed, end.remover = 1, avatar.kind
        if contact.carries[at]:
            avatar.x, avatar.y = avatar.x + end.x - sprites[row].x, avatar.y + end.y - sprites[row].y
        for other in range(1, len(sprites) * (contact.exit[at] >= 0)):
            if sprites[other].kind == contact.exit[at]:
                avatar.x, avatar.y = sprites[other].x, sprites[other].y
    if outside(aim[0], aim[1], around.grid.facts) and count < MAX_EFFECTS:
        contact = around.laws.contacts[around.grid.edge]
        at = TOUCHED if x == aim[0] and y == aim[1] else BUMPED, risks.edge_side(around, aim)
        effects[count], count, alive = contact.effect[at], count + 1, alive and not contact.dies[at]
        if contact.exit[at] >= 0:
            avatar.x, avatar.y = x % (around.grid.facts.width * size), y % (around.grid.facts.height * size)
    return count, alive, novelty


@helper
def _write(around: Surroundings, ends: np.ndarray, count: int, result: np.ndarray) -> int:
    """Those that last, then those left in the place of others."""
    sprites, size = around.grid.sprites, 0
    last_id = max(sprites[0].id, sprites[len(sprites) - 1].id)
    for row in range(count):
        end, new = ends[row], result[size]
        if not end.removed:
            new.id, new.kind = sprites[row].id if row < len(sprites) else last_id + 1, end.kind
            back = row > 0 and end.way >= 0 and around.options[row, end.way].put_back > 0
            new.x, new.y = (sprites[row].x, sprites[row].y) if back else (end.x, end.y)
            size += 1
    for row in range(1, count):
        end = ends[row]
        left = around.laws.fates[end.kind, end.remover].leaves if end.removed and end.remover >= 0 else -1
        if left >= 0:
            new, size = result[size], size + 1
            new.id, new.kind, new.x, new.y = last_id + 2 + row, left, end.x, end.y
    return size


@monomorphic
def foresee(
    sprites: np.ndarray,
    facts: Facts,
    laws: Laws,
    action: int,
    fires: bool,
    effects: np.ndarray,
    counts: np.ndarray,
) -> tuple[np.ndarray, int, int, int, bool, float, float]:
    """Return the fields of `Foreseen`: numba crashes if Ctrl-C comes while it builds a named tuple.

    `effects` gets the numbers of the avatar's effects, and `counts` the census before and after.
    """
    result = np.empty(len(sprites) + 1, SPRITE)
    if not space.kinds_fit(sprites, len(laws.kinds) - 1):
        return (result[:0], 0, 0, 0, True, 0.0, 0.0)
    avatar, tally, count = sprites[0], laws.kinds[sprites[0].kind], len(sprites) + fires
    around = risks.look_around(sprites, facts, laws, (integer(avatar.x), integer(avatar.y)))
    ends = np.zeros(len(sprites) + 1, DESTINATION)
    before = around.grid
    dx, dy = t.aim(avatar, tally, facts, action)
    space.index(before, len(sprites))
    aim = around.x + dx, around.y + dy
    _move_others(around, ends, aim)
    push_novelty = _move_avatar(around, ends, dx, dy)
    shot = ends[len(sprites)]
    shot.x, shot.y = t.muzzle(avatar, tally, facts)
    shot.kind, shot.active, shot.way = tally.shot - 1, 1, -1
    grid = Grid(ends, facts, before.edge, before.chains, before.found, before.under)
    _reconsider(grid, laws, around.options, count)
    points, novelty = _strike(grid, laws.fates, count)
    listed, alive, own_novelty = _collide(around, ends, aim, effects)
    result = result[: _write(around, ends, count, result)]
    turns = action < NIL and tally.turns_still + tally.turns_moving > 0
    facing_x, facing_y = (STEP_X[action], STEP_Y[action]) if turns else (facts.facing_x, facts.facing_y)
    remember(sprites, result, facts.cell_size, facing_x, facing_y)
    take_census(sprites, integer(1), counts[0])
    take_census(result, integer(alive), counts[1])
    return (result, facing_x, facing_y, listed, alive, points, max(novelty, own_novelty, push_novelty))


@monomorphic
def digest(sprites: np.ndarray, counted: np.ndarray) -> int:
    """A hash of the kinds and places of the sprites. Kinds past the end of `counted` count."""
    total = np.uint64(0)
    for row in range(len(sprites)):
        sprite = sprites[row]
        if sprite.kind >= len(counted) or counted[sprite.kind]:
            total += mix(np.uint64((sprite.kind + 1) * 2**44 + sprite.x * 2**22 + sprite.y))
    return integer(total >> np.uint64(1))
