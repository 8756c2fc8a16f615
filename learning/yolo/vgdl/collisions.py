"""What the `effects` do. Each is a function of the world, the two sprites (`nobody` stands for EOS and TIME)
and the rule, and returns whether the rule scores.
"""

from battlebayes.support.compiled import helper, integer
from learning.yolo.observation import NIL, STEP_X, STEP_Y
from learning.yolo.vgdl import world as w
from learning.yolo.vgdl.records import NONE, Rule, Sprite, World


@helper
def _kill_if(world: World, sprite: Sprite, condition: bool) -> bool:
    if condition:
        w.kill(world, sprite)
    return condition


@helper
def step_back(world: World, one: Sprite, other: Sprite, rule: Rule) -> bool:
    """With `pixelPerfect`, only as far as the other's side."""
    dx, dy = w.heading(one)
    if not rule.pixel_perfect or other.id == NONE or abs(dx) == abs(dy):
        one.x, one.y = one.last_x, one.last_y
    elif dx:
        one.x = other.x - dx * world.block
    else:
        one.y = other.y - dy * world.block
    return True


@helper
def undo_all(world: World, one: Sprite, other: Sprite, rule: Rule) -> bool:
    for at in range(w.gather(world, rule.stypes, world.found)):
        sprite = world.sprites[world.found[at]]
        sprite.x, sprite.y = sprite.last_x, sprite.last_y
    return True


@helper
def bounce_forward(world: World, one: Sprite, other: Sprite, rule: Rule) -> bool:
    dx, dy = w.heading(other)
    dx, dy = -dx if dx * other.face_x < 0 else dx, -dy if dy * other.face_y < 0 else dy
    w.steer(world, one, dx, dy, other.speed)
    one.face_x, one.face_y = dx, dy
    return True


@helper
def teleport_to_exit(world: World, one: Sprite, other: Sprite, rule: Rule) -> bool:
    """To any sprite of the portal's `stype`. Where there is none, it kills."""
    chosen = world.nobody
    for at in range(w.gather(world, world.kinds[other.kind].targets, world.found)):
        chosen = world.sprites[world.found[at]] if w.draw(world, at + 1) == 0 else chosen
    if not _kill_if(world, one, chosen.id == NONE):
        one.x, one.y, one.rested = chosen.x, chosen.y, 0
        if chosen.oriented:
            one.face_x, one.face_y = chosen.face_x, chosen.face_y
    return True


@helper
def reverse_direction(world: World, one: Sprite, other: Sprite, rule: Rule) -> bool:
    one.face_x, one.face_y = -one.face_x, -one.face_y
    return True


@helper
def flip_direction(world: World, one: Sprite, other: Sprite, rule: Rule) -> bool:
    way = w.draw(world, integer(NIL))
    one.face_x, one.face_y = STEP_X[way], STEP_Y[way]
    return True


@helper
def turn_around(world: World, one: Sprite, other: Sprite, rule: Rule) -> bool:
    """Step back, drop two steps, and reverse."""
    one.x, one.y = one.last_x, one.last_y
    for _ in range(2):
        one.rested = world.kinds[one.kind].cooldown
        w.steer(world, one, integer(0), integer(1), one.speed)
    return reverse_direction(world, one, other, rule)


@helper
def wrap_around(world: World, one: Sprite, other: Sprite, rule: Rule) -> bool:
    if one.face_x:
        one.x = rule.offset if one.face_x > 0 else (world.width - 1) * world.block - rule.offset
    elif one.face_y:
        one.y = rule.offset if one.face_y > 0 else (world.height - 1) * world.block - rule.offset
    one.rested = 0
    return True


@helper
def pull_with_it(world: World, one: Sprite, other: Sprite, rule: Rule) -> bool:
    """Once a tick for each line of the rules, and not if it has moved already."""
    if one.pulled_by != rule.line:
        one.pulled_by = rule.line
        dx, dy = w.heading(other)
        w.move(world, one, dx, dy, other.speed)
        if rule.pixel_perfect:
            one.x, one.y = other.x, other.y
    return True


@helper
def attract_gaze(world: World, one: Sprite, other: Sprite, rule: Rule) -> bool:
    """Face as the other does and, with `align`, move into its row or column."""
    if one.oriented and other.oriented and w.happens(world, integer(rule.chance)):
        one.face_x, one.face_y = other.face_x, other.face_y
        if rule.aligns and one.face_x:
            one.y = other.y
        elif rule.aligns:
            one.x = other.x
    return True


@helper
def align(world: World, one: Sprite, other: Sprite, rule: Rule) -> bool:
    one.x, one.y = other.x, other.y
    if rule.orients:
        one.face_x, one.face_y = other.face_x, other.face_y
    return True


@helper
def change_speed(world: World, one: Sprite, other: Sprite, rule: Rule) -> bool:
    """Of all sprites of `stype`: by `dx` times the rule's speed or, with no `dx`, to it."""
    for at in range(w.gather(world, world.kinds[rule.stype].family, world.found)):
        sprite = world.sprites[world.found[at]]
        sprite.speed = max(sprite.speed + rule.dx * rule.speed if rule.dx else rule.speed, 0.0)
    return True


@helper
def _holds_enough(world: World, sprite: Sprite, rule: Rule) -> bool:
    return rule.least <= w.amount(world, sprite, integer(rule.resource)) <= rule.most


@helper
def kill_sprite(world: World, one: Sprite, other: Sprite, rule: Rule) -> bool:
    fatal = _kill_if(world, one, _holds_enough(world, other if rule.of_other else one, rule))
    _kill_if(world, other, rule.kills)
    return fatal


@helper
def kill_all(world: World, one: Sprite, other: Sprite, rule: Rule) -> bool:
    for at in range(w.gather(world, rule.stypes, world.found)):
        w.kill(world, world.sprites[world.found[at]])
    return True


@helper
def kill_if_from_above(world: World, one: Sprite, other: Sprite, rule: Rule) -> bool:
    return _kill_if(world, one, one.last_y > other.last_y + world.block // 2 and other.y > other.last_y)


@helper
def kill_by_heading(world: World, one: Sprite, other: Sprite, rule: Rule) -> bool:
    """If they meet head on, or if they do not. One that stands still is killed either way."""
    (dx, dy), (other_dx, other_dy) = w.heading(one), w.heading(other)
    return _kill_if(world, one, not (dx or dy) or (dx == -other_dx and dy == -other_dy) == rule.frontal)


@helper
def do_nothing(world: World, one: Sprite, other: Sprite, rule: Rule) -> bool:
    return False


@helper
def collect_resource(world: World, one: Sprite, other: Sprite, rule: Rule) -> bool:
    kind = world.kinds[one.kind]
    room = kind.limit - w.amount(world, other, integer(one.kind))
    if not kind.is_resource or room <= 0:
        return False
    w.give(world, other, integer(one.kind), min(kind.value, room))
    _kill_if(world, one, rule.kills)
    return True


@helper
def collect_resource_if_held(world: World, one: Sprite, other: Sprite, rule: Rule) -> bool:
    """Unlike plain collecting, it takes all or nothing, and what does not fit is lost."""
    kind = world.kinds[one.kind]
    if not kind.is_resource or not _holds_enough(world, other, rule):
        return False
    fits = w.amount(world, other, integer(one.kind)) + kind.value <= kind.limit
    w.give(world, other, integer(one.kind), kind.value * fits)
    _kill_if(world, one, rule.kills)
    return fits


@helper
def change_resource(world: World, one: Sprite, other: Sprite, rule: Rule) -> bool:
    if w.amount(world, one, integer(rule.resource)) + rule.value > world.kinds[rule.resource].limit:
        return False
    w.give(world, one, integer(rule.resource), integer(rule.value))
    _kill_if(world, other, rule.kills)
    return True


@helper
def add_health_points(world: World, one: Sprite, other: Sprite, rule: Rule) -> bool:
    """What would reach the limit is refused, unless the rule is `capped`."""
    limit = world.kinds[one.kind].health_limit
    if one.health + rule.value >= limit and not rule.capped:
        return False
    one.health = min(one.health + rule.value, limit)
    _kill_if(world, other, rule.kills)
    return True


@helper
def subtract_health_points(world: World, one: Sprite, other: Sprite, rule: Rule) -> bool:
    """With `stype`, from the first sprite of that type instead. A kill scores `scoreChangeIfKilled`."""
    if rule.stype != NONE and w.gather(world, world.kinds[rule.stype].family, world.found):
        one = world.sprites[world.found[0]]
    one.health -= rule.value
    killed = _kill_if(world, one, one.health <= rule.limit)
    world.score += killed * rule.kill_points
    return not killed


@helper
def _replace(world: World, old: Sprite, new: Sprite) -> None:
    """The new one takes over the old one's last place and resources, and the player's control."""
    new.last_x, new.last_y = old.last_x, old.last_y
    for at in range(world.holding_count * old.holds):
        holding = world.holdings[at]
        if holding.owner == old.id:
            w.give(world, new, integer(holding.resource), integer(holding.amount))
    if world.kinds[old.kind].actions and world.kinds[new.kind].actions:
        world.avatar = world.kinds[new.kind].last
    w.kill(world, old)


@helper
def _transform(world: World, old: Sprite, new: Sprite, other: Sprite, rule: Rule) -> None:
    if new.id != NONE:
        if rule.orients or (new.oriented and old.oriented and not (new.face_x or new.face_y)):
            new.face_x, new.face_y = old.face_x, old.face_y
        new.health = old.health
        _replace(world, old, new)
        _kill_if(world, other, rule.kills)


@helper
def transform_to(world: World, one: Sprite, other: Sprite, rule: Rule) -> bool:
    if not one.disabled:
        _transform(world, one, w.add_at(world, w.any_of(world, rule.stypes), one), other, rule)
    return True


@helper
def transform_to_all(world: World, one: Sprite, other: Sprite, rule: Rule) -> bool:
    for at in range(w.gather(world, rule.stypes, world.found)):
        old = world.sprites[world.found[at]]
        new = w.force(world, integer(rule.other_stype), integer(old.x), integer(old.y))
        _transform(world, old, new, other, rule)
    return True


@helper
def transform_if_count(world: World, one: Sprite, other: Sprite, rule: Rule) -> bool:
    met = rule.least <= w.census(world, world.kinds[rule.counted].family) <= rule.most
    kind = integer(rule.stype if met else rule.other_stype)
    if kind != NONE:
        _transform(world, one, w.force(world, kind, integer(one.x), integer(one.y)), other, rule)
    return met


@helper
def transform_to_singleton(world: World, one: Sprite, other: Sprite, rule: Rule) -> bool:
    """Those that are of `stype` already become `stype_other`. The new one may face back at the other."""
    count, new = w.gather(world, rule.stypes, world.found), world.nobody
    for at in range(count + 1):
        old = world.sprites[world.found[at]] if at < count else one
        new = w.add_at(world, integer(rule.other_stype if at < count else rule.stype), old)
        if new.id != NONE:
            if new.oriented and old.oriented:
                new.face_x, new.face_y = old.face_x, old.face_y
            _replace(world, old, new)
    if rule.orients:
        new.oriented, new.face_x, new.face_y = True, -other.face_x, -other.face_y
    return True


@helper
def clone_sprite(world: World, one: Sprite, other: Sprite, rule: Rule) -> bool:
    w.add_at(world, integer(one.kind), one)
    return True


@helper
def spawn(world: World, one: Sprite, other: Sprite, rule: Rule) -> bool:
    """A rule with a condition on a resource scores only when it spawns."""
    if not (_holds_enough(world, one, rule) and w.happens(world, integer(rule.chance))):
        return rule.resource == NONE
    w.add_at(world, integer(rule.stype), one)
    if rule.value:
        w.give(world, one, integer(rule.resource), -integer(rule.value))
    return True


@helper
def spawn_beside(world: World, one: Sprite, other: Sprite, rule: Rule) -> bool:
    """Beside the other sprite, or beside the place that it has left."""
    if w.happens(world, integer(rule.chance)) and (not rule.from_last or w.has_left(world, other)):
        x, y = (other.last_x, other.last_y) if rule.from_last else (other.x, other.y)
        w.add(world, integer(rule.stype), x + rule.dx * world.block, y + rule.dy * world.block)
    return True


@helper
def shield_from(world: World, one: Sprite, other: Sprite, rule: Rule) -> bool:
    """For the rest of the tick, turn off the effect `ftype` between this type and `stype`."""
    for row in range(world.rule_count):
        later = world.rules[row]
        later.shielded |= (
            later.first == one.kind and later.second == rule.stype and later.name == rule.shields
        )
    return True


@helper
def add_timer(world: World, one: Sprite, other: Sprite, rule: Rule) -> bool:
    """What it sets off is the next rule of the table."""
    w.set_timer(world, rule.row + 1, integer(rule.timer))
    return True
