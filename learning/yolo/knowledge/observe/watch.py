"""One step of play, reduced to tallies, a record and a census."""

import numpy as np

from battlebayes.support.compiled import helper, inlined, integer, monomorphic
from learning.yolo.knowledge.observe import movement, space
from learning.yolo.knowledge.observe import tallies as t
from learning.yolo.knowledge.observe.births import track_birth
from learning.yolo.knowledge.observe.census import mark_changes, take_census
from learning.yolo.knowledge.observe.movement import PLACE, PUSHED, Scene
from learning.yolo.knowledge.observe.records import (
    AT_ORIGIN,
    AT_TARGET,
    CARRIED,
    GAVE_WAY,
    HEAD,
    PER_SIDE,
    Death,
    Move,
    Role,
    Use,
    enter,
)
from learning.yolo.knowledge.observe.space import Grid, outside, overlap
from learning.yolo.observation import NIL, STEP_X, STEP_Y, USE, WIN, Facts, Row

MAX_LIFETIME = 500
NONE = integer(0)
Frame = tuple[np.ndarray, Facts]
"""An observation's sprites and facts."""


@helper
def _lay_out(scene: Scene) -> None:
    before, after, new = scene.grid.sprites, scene.after, 1
    for row in range(len(before)):
        sprite, place, tally = before[row], scene.places[row], scene.kinds[before[row].kind]
        while row > 0 and new < len(after) and after[new].id < sprite.id:
            new += 1
        if row > 0 and new < len(after) and after[new].id == sprite.id:
            place.next, place.x, place.y = new, after[new].x, after[new].y
        else:
            place.next, place.x, place.y = -1, sprite.x, sprite.y
        place.kind, place.active = sprite.kind, sprite.age < scene.grid.facts.tick
        tally.seen += 1
        if place.active:
            tally.oldest = max(tally.oldest, sprite.age + (place.next >= 0))


@helper
def _watch_pushes(scene: Scene, draft: Row, action: int) -> None:
    """Place the avatar where it tried to go, and note what lay behind whatever it pressed on."""
    grid, avatar, target = scene.grid, scene.grid.sprites[0], scene.places[0]
    aim_x, aim_y = t.aim(avatar, scene.kinds[avatar.kind], grid.facts, action)
    target.x, target.y = avatar.x + aim_x, avatar.y + aim_y
    if aim_x == 0 and aim_y == 0:
        return
    stayed = scene.after[0].x == avatar.x and scene.after[0].y == avatar.y
    dx, dy = space.one_cell(aim_x, aim_y, grid.facts.cell_size)
    count = space.gather(grid, integer(target.x), integer(target.y))
    for at in range(count):
        grid.under[at] = grid.found[at]
    for at in range(count):
        row, kind = integer(grid.under[at]), grid.sprites[grid.under[at]].kind
        movement.track_push(scene, row, aim_x, aim_y)
        if stayed or t.is_pushable(scene.kinds[kind]):
            for beyond in range(space.kinds_at(grid, row, dx, dy)):
                enter(draft, Role.BEHIND, integer(kind), grid.found[beyond], NONE)


@helper
def _watch_movers(scene: Scene, choices: np.ndarray, eventful: bool) -> None:
    facts, avatar = scene.grid.facts, scene.after[0]
    for row in range(1, len(scene.grid.sprites)):
        sprite, place = scene.grid.sprites[row], scene.places[row]
        if (
            place.x != sprite.x or place.y != sprite.y or scene.kinds[sprite.kind].moves
        ) and not place.pushed:
            movement.track_sprite(scene, choices, row)
            stayed = place.next >= 0 and place.x == sprite.x and place.y == sprite.y
            beside = overlap(sprite.x - avatar.x, sprite.y - avatar.y, 2 * facts.cell_size)
            if stayed and beside and t.is_due(sprite, scene.kinds[sprite.kind], facts.tick, integer(1)):
                movement.track_hold_up(scene, row, eventful)


@helper
def _watch_births(scene: Scene, draft: Row, action: int) -> None:
    avatar = scene.after[0]
    for row in range(1, len(scene.after)):
        new = scene.after[row]
        if new.age == 0:
            track_birth(scene, row, action)
            # A harmless touch of a newcomer may only mean that it came too late in the tick.
            if draft.death and overlap(new.x - avatar.x, new.y - avatar.y, scene.grid.facts.cell_size):
                if scene.kinds[new.kind].moves:
                    enter(draft, Role.TOUCH, NONE, new.kind, AT_TARGET + AT_ORIGIN)
                elif new.x == avatar.x and new.y == avatar.y:
                    enter(draft, Role.REMAINS, NONE, new.kind, NONE)


@helper
def _watch_shot(scene: Scene, draft: Row) -> bool:
    """One that is spent in the tick of its making is never seen, so USE always gives the shot a place."""
    before, facts, tally = scene.grid.sprites, scene.grid.facts, scene.kinds[draft.avatar]
    if tally.shot == 0 or not t.is_shot(scene.kinds[tally.shot - 1]):
        return False
    shot = scene.places[len(before)]
    shot.x, shot.y = t.muzzle(before[0], tally, facts)
    shot.kind, shot.active, shot.next = tally.shot - 1, 1, -1
    for row in range(1, len(before)):
        place = scene.places[row]
        draft.shot_about |= place.kind == shot.kind
        if overlap(place.x - shot.x, place.y - shot.y, facts.cell_size):
            enter(draft, Role.MUZZLE, NONE, place.kind, NONE)
    if outside(shot.x, shot.y, facts):
        enter(draft, Role.MUZZLE, NONE, np.int32(scene.grid.edge), NONE)
    for row in range(1, len(scene.after)):
        if scene.after[row].age == 0 and scene.after[row].kind == shot.kind:
            draft.use, shot.next = Use.FIRED.value, row
    return True


@inlined
def _side(grid: Grid, row: int, beneath: int) -> int:
    """As part of a detail. A kind that the avatar stands on has none, which keeps the records few."""
    sprite, avatar = grid.sprites[row], grid.sprites[0]
    if space.among(sprite.kind, grid.under, beneath):
        return 0
    return PER_SIDE * (space.way_of(sprite.x - avatar.x, sprite.y - avatar.y) + 1)


@helper
def _watch_touches(scene: Scene, draft: Row, beneath: int) -> None:
    """What the avatar touched among the sprites that lasted, and how its move ended."""
    before, after, size = scene.grid.sprites, scene.after, scene.grid.facts.cell_size
    origin, target = before[0], scene.places[0]
    aimed, moved = (target.x - origin.x, target.y - origin.y), (after[0].x - origin.x, after[0].y - origin.y)
    arrived, stayed = moved == aimed, moved == (0, 0)
    unexplained = not (arrived or stayed)
    for row in range(1, len(before)):
        place = scene.places[row]
        detail = AT_TARGET * overlap(place.x - target.x, place.y - target.y, size)
        if not arrived:
            detail += AT_ORIGIN * overlap(place.x - origin.x, place.y - origin.y, size)
        if place.pushed == PUSHED:
            detail = AT_TARGET + GAVE_WAY
        elif place.next < 0 or detail == 0:
            continue
        elif unexplained:
            own = (
                moved[0] - after[place.next].x + before[row].x,
                moved[1] - after[place.next].y + before[row].y,
            )
            if own == aimed or own == (0, 0):
                detail, arrived, stayed = detail + CARRIED, own == aimed, own == (0, 0)
        enter(draft, Role.TOUCH, NONE, place.kind, detail + _side(scene.grid, row, beneath))
        scene.pairs[place.kind, origin.kind].met += place.next >= 0 and detail & AT_TARGET
    if outside(target.x, target.y, scene.grid.facts):
        side = PER_SIDE * (space.way_of(aimed[0], aimed[1]) + 1) * (aimed != (0, 0))
        enter(draft, Role.TOUCH, NONE, np.int32(scene.grid.edge), AT_TARGET + side)
    made = Move.NONE if aimed == (0, 0) else Move.MADE
    draft.move = (made if arrived else Move.BLOCKED if stayed else Move.DISPLACED).value
    for row in range(1, len(after) * (not arrived)):
        if after[row].x == after[0].x and after[row].y == after[0].y:
            enter(draft, Role.LANDING, NONE, after[row].kind, NONE)


@helper
def _may_touch(place: Row, x: int, y: int, size: int) -> bool:
    """Whether any place that the sprite may have gone to overlaps a square."""
    touches = overlap(place.x - x, place.y - y, size)
    for way in range(NIL * (place.ways > 0)):
        dx, dy = STEP_X[way] * place.stride, STEP_Y[way] * place.stride
        touches |= place.ways >> way & 1 > 0 and overlap(place.x + dx - x, place.y + dy - y, size)
    return touches


@helper
def _watch_vanishing(scene: Scene, draft: Row, count: int, row: int, group: int, side: int) -> None:
    sprite, place, facts = scene.grid.sprites[row], scene.places[row], scene.grid.facts
    origin, target, size = scene.grid.sprites[0], scene.places[0], facts.cell_size
    expired = sprite.age < facts.tick and scene.kinds[sprite.kind].oldest <= sprite.age < MAX_LIFETIME
    enter(draft, Role.VANISHED, group, sprite.kind, (sprite.age + 1) * expired)
    detail = AT_TARGET * _may_touch(place, integer(target.x), integer(target.y), size)
    if draft.move == Move.BLOCKED:
        detail += AT_ORIGIN * _may_touch(place, integer(origin.x), integer(origin.y), size)
    if detail and not place.pushed:
        enter(draft, Role.CAUSE, group, origin.kind, detail + side)
    for way in range(NIL + 1):
        if way == NIL or place.ways >> way & 1:
            x, y = place.x + STEP_X[way] * place.stride, place.y + STEP_Y[way] * place.stride
            if outside(x, y, facts):
                enter(draft, Role.CAUSE, group, np.int32(scene.grid.edge), NONE)
            for at in range(1, count):
                other = scene.places[at]
                if at != row and place.active + other.active and _may_touch(other, x, y, size):
                    enter(draft, Role.CAUSE, group, other.kind, NONE)


@helper
def _watch_meetings(scene: Scene, draft: Row, count: int, beneath: int) -> None:
    """Note the sprites that vanished, and tally the meetings that the others survived."""
    before, places, pairs = scene.grid, scene.places, scene.pairs
    grid = Grid(places, before.facts, before.edge, before.chains, before.found, before.under)
    groups, indexed = NONE, False
    for row in range(1, count):
        place, lasted, known = places[row], places[row].next >= 0, row < len(before.sprites)
        if known and not lasted:
            _watch_vanishing(scene, draft, count, row, groups, _side(before, row, beneath))
            groups += 1
        if place.active and (lasted or (known and place.ways == 0)):
            if not indexed:
                space.index(grid, len(before.sprites))
                indexed = True
            pairs[place.kind, grid.edge].met += lasted and outside(place.x, place.y, grid.facts)
            for at in range(space.gather(grid, integer(place.x), integer(place.y))):
                other = places[grid.found[at]]
                pairs[place.kind, other.kind].met += lasted and grid.found[at] != row
                pairs[other.kind, place.kind].met += other.next >= 0 and not other.active


@monomorphic
def watch(
    first: Frame,
    second: Frame,
    action: int,
    eventful: bool,
    tallies: t.Tallies,
    drafts: np.ndarray,
    counts: np.ndarray,
) -> tuple[int, bool, bool]:
    """Update the tallies, and write the step's record and census to `drafts[0]` and `counts`.

    `eventful` says that the avatar died or lost something. Return the record's length, which is 0 for sprites
    of another game; whether the census changed; and whether the avatar's kind did.
    """
    (before, facts), (after, later), draft, edge = first, second, drafts[0], len(tallies.kinds) - 1
    if not (space.kinds_fit(before, edge) and space.kinds_fit(after, edge)):
        return 0, False, False
    grid = space.grid_for(before, facts, edge)
    scene = Scene(grid, after, np.zeros(len(before) + 1, PLACE), tallies.kinds, tallies.pairs)
    draft.length, draft.avatar, draft.becomes, draft.shot_about = HEAD, before[0].kind, after[0].kind, 0
    draft.death = (facts.alive > later.alive) * (Death.WINNING if later.outcome == WIN else Death.PLAIN).value
    draft.use = (Use.DUD if action == USE else Use.NONE).value
    _lay_out(scene)
    space.index(grid, len(before))
    movement.track_avatar(scene, later, action)
    _watch_pushes(scene, draft, action)
    _watch_movers(scene, tallies.choices, eventful)
    _watch_births(scene, draft, action)
    count = len(before) + (action == USE and _watch_shot(scene, draft))
    beneath = space.kinds_under(grid, NONE)
    _watch_touches(scene, draft, beneath)
    _watch_meetings(scene, draft, count, beneath)
    earlier = np.empty_like(counts)
    take_census(before, facts.alive, earlier)
    take_census(after, later.alive, counts)
    return draft.length, mark_changes(earlier, counts), draft.avatar != draft.becomes
