"""Tallying where new sprites come from: USE, a spawner, or something that vanished."""

from battlebayes.support.compiled import helper, integer
from learning.yolo.knowledge.observe.movement import Scene
from learning.yolo.knowledge.observe.tallies import UNIT, is_shot, usual_step
from learning.yolo.observation import USE


@helper
def _track_shot(scene: Scene, kind: int, dx: int, dy: int, in_the_clear: bool) -> None:
    """For a kind that appeared this far from the avatar on USE.

    Where something vanished, it may be what that left behind, after a shot that was spent at once.
    """
    facts, avatar = scene.grid.facts, scene.grid.sprites[0].kind
    tally, rival = scene.kinds[avatar], scene.kinds[avatar].shot - 1
    scene.kinds[kind].born_on_use += 1
    scene.pairs[avatar, kind].fired += in_the_clear
    commoner = rival < 0 or scene.pairs[avatar, kind].fired >= scene.pairs[avatar, rival].fired
    if is_shot(scene.kinds[kind]) and (commoner or not is_shot(scene.kinds[rival])):
        ahead = dx * facts.facing_x + dy * facts.facing_y
        tally.shot, tally.shot_ahead = kind + 1, ahead * UNIT // facts.cell_size
        tally.shot_x = (dx - ahead * facts.facing_x) * UNIT // facts.cell_size
        tally.shot_y = (dy - ahead * facts.facing_y) * UNIT // facts.cell_size


@helper
def track_birth(scene: Scene, newborn: int, action: int) -> None:
    """`newborn` is a row of the later observation."""
    new, elder = scene.after[newborn], newborn - 1
    before, size, tally = scene.grid.sprites, scene.grid.facts.cell_size, scene.kinds[new.kind]
    while elder > 0 and scene.after[elder].age == 0 and scene.after[elder].kind != new.kind:
        elder -= 1
    tally.born += 1
    tally.litters += elder == 0 or scene.after[elder].age > 0
    slack = usual_step(tally, size) if tally.moves else 0  # It may have taken its first step already.
    in_the_clear = True
    for row in range(len(before)):
        sprite, place, pair = before[row], scene.places[row], scene.pairs[new.kind, before[row].kind]
        near = min(abs(sprite.x - new.x) + abs(sprite.y - new.y), abs(place.x - new.x) + abs(place.y - new.y))
        if row > 0 and place.next < 0 and near <= max(slack, place.stride):
            pair.born_from += 1
            in_the_clear = False
        elif near == size:
            pair.born_beside += 1
        elif near <= slack:
            pair.born_at += 1
            rest = integer(scene.grid.facts.tick)
            while rest:
                pair.birth_period, rest = rest, pair.birth_period % rest
    if action == USE and abs(new.x - before[0].x) + abs(new.y - before[0].y) <= 2 * size:
        _track_shot(scene, new.kind, new.x - before[0].x, new.y - before[0].y, in_the_clear)
