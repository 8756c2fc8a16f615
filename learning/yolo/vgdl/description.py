"""A game's description, checked. Whatever would change play and is not supported is refused by line."""

from __future__ import annotations

from typing import Any, NamedTuple

from battlebayes.support.errors import InputError, located, one_of
from learning.yolo.observation import MAX_TYPES, Legend
from learning.yolo.vgdl import syntax as s
from learning.yolo.vgdl.behaviours import chase, hunt
from learning.yolo.vgdl.classes import CLASSES, COMMON
from learning.yolo.vgdl.collisions import change_speed
from learning.yolo.vgdl.effects import EFFECTS
from learning.yolo.vgdl.endings import ENDINGS
from learning.yolo.vgdl.records import MAX_RULES

EDGE, TIME = "EOS", "TIME"
RULE_DEFAULTS = {"scoreChange": 0, "repeat": 1, "timer": -1, "nextExecution": -1, "repeating": False}
ENDING_DEFAULTS = {"win": False, "limit": 0, "count_score": False}
SECTIONS = ("SpriteSet", "LevelMapping", "InteractionSet", "TerminationSet")
RESOURCES = ("ammo", "resource", "heldResource")
MADE = ("stypes", "stypeMissile", "spawnBehind", "stypeTo", "stype_other", "estype")
NAMING = ("stype", "stype1", "stype2", "stype3", "stypeCount", "notStype", "obs", *RESOURCES, *MADE)
"""The parameters whose values are names of sprites. Whether `stype` is made depends on what takes it."""
LISTS = ("stypes", "stypeMissile", "notStype", "obs", "ammo")


def _all(reader: s.Reader, keys: str) -> dict[str, s.Reader]:
    return dict.fromkeys(keys.split(), reader)


READERS: dict[str, s.Reader] = {
    **_all(s.whole, "cooldown timeToLive healthPoints maxHealthPoints limitHealthPoints limit total cons"),
    **_all(s.whole, "minAmmo ammoCost spend scoreChange scoreChangeIfKilled timer nextExecution"),
    **_all(s.whole, "geq leq subTypesNum"),
    **_all(s.flag, "is_oriented rotateInPlace is_static only_active stationary singleton hidden invisible"),
    **_all(s.flag, "portal is_npc is_resource is_from_avatar fleeing randomTarget pixelPerfect killResource"),
    **_all(s.flag, "killSecond win min"),
    **_all(s.flag, "repeating forceOrientation takeOrientation orient align stepBack count_score"),
    **_all(s.chance, "prob spreadprob epsilon maxDistance"),
    **_all(s.cells, "speed offset"),
    **_all(s.direction, "orientation spawnorientation"),
    **_all(s.word, " ".join(("color", "ftype", *NAMING))),
    "value": s.amount,
    "repeat": s.repeats,
    "square_size": s.pixels,
}
BY_PLAYER = ("scoreChange", "scoreChangeIfKilled", "win", "hidden", "invisible")
"""These may list a value for each player, of which the first counts."""
# These bear only on drawing, sound, the keyboard, continuous physics or the counters of games for two.
# The last is a slip in one of GVGAI's games.
HARMLESS = frozenset(_all(s.word, """
    img orientedImg frameRate frame_rate autotiling randomtiling shrinkfactor draw_arrow alpha rotation
    key_handler alternate_keys is_stochastic solid mass gravity friction strength max_speed
    jump_strength on_ground audio no_counters count counter countElse counterElse compare limits
    changeScore"""))  # fmt: skip
ONLY = {
    "physicstype": ("GRID", "0"),
    "no_players": ("1",),
    "wMult": ("1", "1.0"),
    "hMult": ("1", "1.0"),
    **dict.fromkeys(("use_counter", "sequential", "inBatch"), ("FALSE",)),
    **dict.fromkeys(("enabled", "applyScore"), ("TRUE",)),
}
"""Parameters that are supported at their default value alone."""


class Sprite(NamedTuple):
    where: str
    sprite_class: str | None
    parents: tuple[str, ...]
    given: dict[str, Any]


class Rule(NamedTuple):
    first: str
    second: str
    effect: str
    given: dict[str, Any]


class Description:
    def __init__(self, text: str, name: str = "game", source: str | None = None) -> None:
        self.name, self.source = name, (source := source or name)
        self.sprites = {
            "wall": Sprite(source, "Immovable", (), {}),
            "avatar": Sprite(source, "MovingAvatar", (), {}),
        }
        """In the order of their type numbers."""
        self.order = ["wall"]
        """The order of definition. Sprites are drawn in it, and move in its reverse."""
        self.mapping = {"w": ["wall"], "A": ["avatar"]}
        self.faults: dict[str, str] = {}
        """What is wrong with a symbol's mapping. As in GVGAI, that matters only to a level that uses it."""
        self.rules: list[Rule] = []
        """In the order in which they apply."""
        self.endings: list[tuple[str, dict[str, Any]]] = []

        top, settings, sections = _read_top(s.read_tree(text, source), source)
        for line in sections["SpriteSet"]:
            self._read_sprite(line, None, (), {})
        for name, sprite in self.sprites.items():
            with located(sprite.where):
                self.sprites[name] = sprite._replace(given=self._complete_sprite(name, sprite))
        with located(top.where):
            self._check_names(settings)
        self.square_size, self.obstacles = settings["square_size"], listed(settings["obs"])
        """The types that sprites which follow a path go around."""
        readers = self._read_mapping, self._read_rule, self._read_ending
        for section, read in zip(SECTIONS[1:], readers, strict=True):
            for line in _flattened(sections[section]):
                with located(line.where):
                    read(line)
        first_mention = {rule[:2]: at for at, rule in reversed(list(enumerate(self.rules)))}
        self.rules.sort(
            key=lambda rule: () if rule.second == TIME else (rule.second != EDGE, first_mention[rule[:2]])
        )
        self.order = [*(name for name in self.order if name != "avatar"), "avatar"]
        self.legend = self._legend()

    def family(self, name: str) -> list[str]:
        """The types that a name covers: its subtypes and, as in GVGAI, the types that enclose it."""
        own = (name, *self.sprites[name].parents)
        return [other for other, sprite in self.sprites.items() if other in own or name in sprite.parents]

    def is_leaf(self, name: str) -> bool:
        return not any(name in sprite.parents for sprite in self.sprites.values())

    def offspring(self, name: str) -> list[str]:
        """The subtypes of which sprites can be made."""
        return [
            other for other, sprite in self.sprites.items() if name in sprite.parents and sprite.sprite_class
        ]

    def _read_sprite(
        self, line: s.Line, inherited: str | None, parents: tuple[str, ...], given: dict[str, Any]
    ) -> None:
        with located(line.where):
            names, own, values = line.parts()
            if len(names) != 1 or names[0] in (*parents, EDGE, TIME):
                raise InputError(f"{' '.join(names)!r} cannot be a sprite's name here")
            if len(self.sprites) == MAX_TYPES:
                raise InputError(f"a game may have {MAX_TYPES:,} types")
            name, given = names[0], given | _read_values(values)
            # An inherited class overrides a sprite's own, which only passes on to its children.
            own = (
                _supported("sprite class", own, CLASSES) if own and (line.children or not inherited) else None
            )
            sprite_class = inherited or own
        known = self.sprites.get(name)
        fallback = known.sprite_class if known and not line.children else None
        self.sprites[name] = Sprite(line.where, sprite_class or fallback, parents, given)
        self.order = [*(other for other in self.order if other != name), name]
        for child in line.children:
            self._read_sprite(child, own or inherited, (*parents, name), given)

    def _complete_sprite(self, name: str, sprite: Sprite) -> dict[str, Any]:
        entry = CLASSES.get(sprite.sprite_class or "")
        defaults = COMMON | (entry.defaults if entry else {})
        if not self.is_leaf(name):  # A parent may leave to its children what they need.
            defaults = {key: None if value is ... else value for key, value in defaults.items()}
        given = _complete(sprite.given, defaults, str(sprite.sprite_class))
        if given["speed"] < 0:
            raise InputError("a negative speed is not supported")
        chases = bool(entry and entry.behaviour in (chase, hunt))
        self._check_names(given, made=not chases, several=chases or bool(entry and entry.actions))
        return given

    def _check_names(self, given: dict[str, Any], made: bool = False, several: bool = False) -> None:
        """Spell the names of sprites as they were defined. One that is `made` must have a class."""
        if given.get("resource") == "null" and "null" not in self.sprites:
            given["resource"] = "wall"  # GVGAI's games mean by this a resource that is never held.
        for key in NAMING:
            if given.get(key) is not None:
                names = given[key].split(",")
                if len(names) > 1 and key not in LISTS and not (several and key.startswith("stype")):
                    raise InputError(f"a list of sprites in {key} is not supported here")
                needs_class = key in MADE or (made and key == "stype")
                given[key] = ",".join(self._sprite(name, needs_class) for name in names)

    def _sprite(self, name: str, made: bool = False) -> str:
        name = name if name in self.sprites else one_of("sprite", name, self.sprites)
        if made and not self.sprites[name].sprite_class:
            raise InputError(f"{name} has no class, so none can be made")
        return name

    def _read_mapping(self, line: s.Line) -> None:
        symbol, rest = line.text[0], line.text[1:].strip()
        if not rest.startswith(">"):
            raise InputError(f"expected one character and '>' in {line.text!r}")
        self.faults.pop(symbol, None)
        try:
            self.mapping[symbol] = [self._sprite(name, made=True) for name in rest[1:].split()]
        except InputError as error:
            self.faults[symbol] = f"{line.where}: {error}"

    def _read_rule(self, line: s.Line) -> None:
        names, word, values = line.parts()
        if len(names) < 2 or not word:
            raise InputError("a rule needs two or more sprites and an effect")
        effect = _supported("effect", word, EFFECTS)
        given = self._complete_rule(effect, _read_values(values))
        first, *others = (
            name.upper() if name.upper() in (EDGE, TIME) and name not in self.sprites else self._sprite(name)
            for name in names
        )
        for other in others:
            one, second = (other, first) if first in (EDGE, TIME) else (first, other)
            if second in (EDGE, TIME) and (one in (EDGE, TIME) or EFFECTS[effect].sprites == 2):
                raise InputError(f"{effect} needs a sprite in place of {second}")
            if (second == TIME or effect == "addTimer") and given["repeating"] and given["timer"] < 1:
                raise InputError("a repeating rule needs a timer of 1 or more")
            self.rules += [Rule(one, second, effect, given)] * given["repeat"]
        if len(self.rules) > MAX_RULES:
            raise InputError(f"a game may have {MAX_RULES:,} rules")

    def _complete_rule(self, effect: str, values: dict[str, Any]) -> dict[str, Any]:
        given = _complete(values, RULE_DEFAULTS | EFFECTS[effect].defaults, effect)
        if "ftype" in given:
            given["ftype"] = _supported("effect", given["ftype"], EFFECTS)
        if effect == "addTimer":
            if EFFECTS[given["ftype"]].sprites:
                raise InputError(f"a timer has no sprite on which {given['ftype']} could act")
            return given | self._complete_rule(given["ftype"], values)
        made = effect.startswith(("spawn", "transform")) and not effect.endswith(("All", "Child"))
        self._check_names(given, made)
        if effect == "transformToRandomChild" and not self.offspring(given["stype"]):
            raise InputError(f"{given['stype']} has no subtypes")
        return given

    def _read_ending(self, line: s.Line) -> None:
        _, word, values = line.parts(arrow=False)
        ending = _supported("ending", str(word), ENDINGS)
        given = _complete(_read_values(values), ENDING_DEFAULTS | ENDINGS[ending].defaults, ending)
        self._check_names(given)
        self.endings.append((ending, given))

    def _legend(self) -> Legend:
        actions = {
            name: CLASSES[sprite.sprite_class].actions
            for name, sprite in self.sprites.items()
            if sprite.sprite_class
        }
        fired = {
            shot
            for name in actions
            if actions[name]
            for shot in listed(self.sprites[name].given.get("stype"))
        }
        categories = []
        for name, (_, sprite_class, _, given) in self.sprites.items():
            tests = {
                None: sprite_class is None,
                "avatar": actions.get(name),
                "resource": given["is_resource"],
                "portal": given["portal"],
                "npc": given["is_npc"],
                "static": given["is_static"],
                "from_avatar": name in fired or given["is_from_avatar"],
            }
            categories.append(next((category for category, holds in tests.items() if holds), "movable"))
        # The predefined avatar counts only where the game has no other.
        players = [name for name in actions if actions[name] and self.sprites[name].where != self.source]
        allowed = dict.fromkeys(action for name in players or ["avatar"] for action in actions.get(name, ()))
        return Legend(
            self.name, tuple(self.sprites), tuple(categories), tuple(dict.fromkeys((*allowed, "NIL")))
        )


def listed(names: str | None) -> list[str]:
    return names.split(",") if names else []


def _read_top(lines: list[s.Line], source: str) -> tuple[s.Line, dict[str, Any], dict[str, list[s.Line]]]:
    """The first line, its parameters, and the lines of each section."""
    if not lines:
        raise InputError(f"{source}: the file is empty")
    top, sections = lines[0], {section: list[s.Line]() for section in SECTIONS}
    with located(top.where):
        if top.text.split()[0].casefold() != "basicgame":
            raise InputError(f"a game starts with BasicGame, not {top.text.split()[0]!r}")
        settings = _complete(_read_values(top.parts(arrow=False)[2]), {"square_size": None, "obs": None}, "")
    for line in [*top.children, *lines[1:]]:
        with located(line.where):
            sections[one_of("section", line.text, SECTIONS)] += line.children
    return top, settings, sections


def _flattened(lines: list[s.Line]) -> list[s.Line]:
    """Outside the sprites, uneven indentation means nothing."""
    return [line for top in lines for line in (top, *_flattened(top.children))]


def _supported(what: str, name: str, table: dict[str, Any]) -> str:
    try:
        return one_of(what, name, table)
    except InputError:
        raise InputError(f"the {what} {name} is not supported; these are: {', '.join(table)}") from None


def _read_values(texts: dict[str, str]) -> dict[str, Any]:
    values = {}
    for written, text in texts.items():
        key = {known.casefold(): known for known in (*READERS, *HARMLESS, *ONLY)}.get(written.casefold())
        if key is None or (key in ONLY and text.upper() not in ONLY[key]):
            raise InputError(f"the parameter {written}={text} is not supported")
        if key in READERS:
            values[key] = READERS[key](key, text.partition(",")[0] if key in BY_PLAYER else text)
    return values


def _complete(given: dict[str, Any], defaults: dict[str, Any], owner: str) -> dict[str, Any]:
    """As in GVGAI, a parameter of some other class or effect does nothing."""
    values = {key: given.get(key, default) for key, default in defaults.items()}
    if missing := [key for key, value in values.items() if value is ...]:
        raise InputError(f"{owner} needs {missing[0]}=...")
    if values.get("value", 0) % 1 and not (owner in EFFECTS and EFFECTS[owner].apply is change_speed):
        raise InputError(f"value must be a whole number, not {values['value']}")
    return values
