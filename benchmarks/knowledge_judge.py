"""Whether a stated rule is true, by experiments in the engine that reads the game's own description.

An experiment holds every sprite still, sets the avatar beside the other sprite, and takes one step. It is
repeated from each side and over amounts of health and of each resource. A rule is true if it states the
result of every experiment that it covers. It is not faulted for the bounds of what it changes itself: a
full pocket, an empty one, or the last point of health. Where the description gives a pair only rules
without conditions, a statement of just those is true as well, since not every avatar can be set to walk.
"""

import re
from collections import Counter
from copy import copy
from functools import cache

from learning.yolo.observation import STEP_X, STEP_Y, holding

WAYS = ("LEFT", "RIGHT", "UP", "DOWN")
SIDES = ("to the left", "to the right", "above", "below")
EDGE = "the edge"
PLAIN = ("killSprite", "killBoth", "transformTo", "stepBack", "undoAll")
STILL = ("Immovable", "Resource", "Portal", "Door", "Passive")


class Judge:
    def __init__(self, level, layout):
        self.game, self.names, self.start = level.game, level.legend.names, level.start().observation
        self.size, self._level = level.block, cache(self._build)
        named = {
            part.given.get(key)
            for part in (*self.game.rules, *self.game.sprites.values())
            for key in ("resource", "ammo")
        }
        self.limits = {
            name: sprite.given.get("limit") or 2
            for name, sprite in self.game.sprites.items()
            if self.game.is_leaf(name) and (sprite.sprite_class == "Resource" or name in named - {"wall"})
        }
        limit = self.game.sprites[self.names[self.start.avatar_type]].given["limitHealthPoints"]
        self.most_health = max(self.start.health, limit * (limit < 1000))
        self.census = Counter(name for symbol in layout for name in self.game.mapping.get(symbol, ()))

    def _build(self, cells, alive=(), timed=False):
        """A 7x7 level from (x, y, name), in which only the `alive` types act by themselves."""
        game = copy(self.game)
        game.square_size, game.endings, game.faults, game.mapping = self.size, [], {}, {".": []}
        game.rules = [rule for rule in game.rules if timed or rule.second != "TIME"]
        game.sprites = {}
        for (name, sprite), category in zip(self.game.sprites.items(), game.legend.categories, strict=True):
            sprite = sprite._replace(given=sprite.given | {"hidden": False})
            if category not in ("avatar", None) and name not in alive:
                still = sprite.sprite_class if sprite.sprite_class in STILL else "Passive"
                sprite = sprite._replace(
                    sprite_class=still, given=sprite.given | {"speed": 0, "timeToLive": -1, "cooldown": 1}
                )
            game.sprites[name] = sprite
        rows = [["."] * 7 for _ in range(7)]
        for x, y, name in cells:
            rows[y][x] = chr(0x100 + 7 * y + x)
            game.mapping.setdefault(rows[y][x], []).append(name)
        return game.level("\n".join(map("".join, rows)))

    def holdings(self):
        """No resources, all at their limits, and a range of each one and of health."""
        health = self.start.health
        yield health, {}
        yield health, dict(self.limits)
        for name, limit in self.limits.items():
            for amount in {*range(1, min(limit, 20) + 1), limit}:
                yield health, {name: amount}
        for amount in {*range(1, min(self.most_health, 25)), health // 2} - {0}:
            yield amount, {}

    def _holds(self, condition, held, side, company):
        amounts = {"health": held[0], **held[1]}
        for part in re.sub(r" \(untried[^)]*\)|each tick,? ?|every \d+ ticks,? ?", "", condition).split(
            " and "
        ):
            if found := re.search(r"(\S+) ([<>]) (-?\d+)$", part):
                amount, limit = amounts.get(found[1], 0), int(found[3])
                holds = amount > limit if found[2] == ">" else amount < limit
            elif found := re.search(r"(when|unless) it is (.*)", part):
                holds = (side == found[2]) == (found[1] == "when")
            elif found := re.search(r"(with|without) (\S+) (there|about)", part):
                holds = (found[2] in company) == (found[1] == "with")
            else:
                holds = part != "standing"
            if not holds:
                return False
        return True

    def _within_bounds(self, result, held):
        amounts = {"health": held[0], **held[1]}
        for name, change in re.findall(r"(\S+) ([+-]\d+)", result):
            total = amounts.get(name, 0) + int(change)
            if name != "score" and not (name == "health") <= total <= self.limits.get(name, self.most_health):
                return False
        return True

    def _words(self, before, after, other=None):
        """What happened to the avatar, in the parts of a stated result."""
        parts = {f"score {after.score - before.score:+g}"} - {"score +0"}
        if not after.alive:
            parts.add("dies")
        else:
            was, now = ({"health": one.health, **one.inventory} for one in (before, after))
            parts |= {
                f"{name} {now.get(name, 0) - was.get(name, 0):+}"
                for name in {*was, *now}
                if now.get(name, 0) != was.get(name, 0)
            }
            if after.avatar_type != before.avatar_type:
                parts.add(f"turns into {self.names[after.avatar_type]}")
        ids = {id_ for id_, kind in before.sprites[["id", "kind"]][1:].tolist() if self.names[kind] == other}
        return parts | ({f"{other} vanishes"} if ids - set(after.sprites["id"].tolist()) else set())

    def _same(self, result, happened, after):
        stated, present = set(), {self.names[kind] for kind in after.kinds}
        for part in result.split(", "):
            if found := re.fullmatch(r"(\S+) becomes (\S+).*", part):
                part = f"{found[1]} vanishes" if found[2] in present else "false"
            elif part.startswith("wins") or (
                part.startswith("turns into") and not after.alive and part[11:] in present
            ):
                part = "dies"
            stated.add(part)
        if not after.alive:
            stated = {part for part in stated if not re.fullmatch(r"(?!score)\S+ [+-]\d+", part)}
        return stated - {"nothing happens", "is carried along"} == happened

    def _press(self, row, held, way, company, avatar):
        """The states before and after a step onto the object, whether it was blocked, and what it moved."""
        dx, dy = int(STEP_X[way]), int(STEP_Y[way])
        pushes, behind = row.subject != avatar, re.search(r"with (.*?)( or .*)? behind it", row.condition)
        chain = [[avatar], *[[row.subject]] * pushes, [row.object, *company], [behind[1]] if behind else []]
        edge = next((at for at, names in enumerate(chain) if EDGE in names), None)
        first = -1 if edge is None else 4 - edge
        cells = [
            (3 + (first + at) * dx, 3 + (first + at) * dy, name)
            for at, names in enumerate(chain[:edge])
            for name in names
        ]
        exits = {
            self.game.sprites[name].given.get("stype")
            for _, _, name in cells
            if self.game.sprites[name].sprite_class == "Portal"
        }
        state = self._level((*cells, *((0, 0, name) for name in exits if name))).start(held=holding(*held))
        start = state.observation
        for _ in range(max(self.game.sprites[avatar].given["cooldown"], 1) + 1):
            before, after = state.observation, state.advance(WAYS[way])
            if not after.alive or after.position != start.position or self._words(before, after, row.object):
                break
        return before, after, after.position == start.position

    def _collision(self, row, held, way, company):
        """None if the experiment does not bear on the rule."""
        categories = dict(zip(self.names, self.game.legend.categories, strict=True))
        avatar = row.subject if categories[row.subject] == "avatar" else self.names[self.start.avatar_type]
        before, after, blocked = self._press(row, held, way, company, avatar)
        if row.topic == "block":
            return blocked == (row.result == "blocked") if after.alive or row.result == "blocked" else None
        happened = self._words(before, after, row.object)
        if after.position == (0, 0) and not blocked:
            happened |= {
                f"is sent to {self.names[kind]}"
                for _, kind, x, y, *_ in after.sprites[1:].tolist()
                if x == y == 0
            }
        if (
            row.object == EDGE
            and max(abs(a - b) for a, b in zip(before.position, after.position, strict=True)) > 3
        ):
            happened.add("wraps round")
        places = [
            {tuple(sprite[2:4]) for sprite in one.sprites[1:].tolist() if self.names[sprite[1]] == row.object}
            for one in (before, after)
        ]
        if places[1] and places[0] != places[1] and f"{row.object} vanishes" not in happened:
            happened.add("pushes it")
        if (
            blocked
            and after.alive
            and not happened
            and row.topic == "touch"
            and row.result != "nothing happens"
        ):
            return False
        return self._same(row.result, happened, after)

    def _alone(self, row, held, company):
        period = re.match(r"every (\d+) ticks", row.condition)
        state = self._level(
            ((3, 3, row.subject), *((0, 0, name) for name in company)), (), row.topic == "time"
        ).start(held=holding(*held))
        for _ in range(2 * int(period[1]) if period else 1):
            before, after = state.observation, state.advance("USE" if row.topic == "use" else "NIL")
            made = {f"makes {self.names[kind]}" for kind in after.kinds[1:][after.sprites["age"][1:] == 0]}
            if happened := self._words(before, after) | (made if row.topic == "use" else set()):
                break
        timers = {rule.given.get("timer") for rule in self.game.rules if rule.second == "TIME"}
        return self._same(row.result, happened, after) and (not period or int(period[1]) in timers)

    def _has(self, effects, first, second=None):
        covers = self.game.family
        return [
            rule for rule in self.game.rules
            if rule.effect.startswith(effects) and first in covers(rule.first)
            and (second is None or (rule.second in self.game.sprites and second in covers(rule.second)))
        ]  # fmt: skip

    def described(self, row):
        """Whether the description says just this of the pair, and without conditions."""
        if row.subject not in self.names or row.object not in self.names:
            return False
        own, other = self._has("", row.subject, row.object), self._has("", row.object, row.subject)
        if not own + other or any(rule.effect not in PLAIN for rule in own + other):
            return False
        if row.topic == "block":
            return (row.result == "blocked") == any(rule.effect in PLAIN[3:] for rule in own)
        parts, avatar = (
            {f"score {sum(rule.given['scoreChange'] for rule in own + other):+g}"},
            row.topic != "strike",
        )
        for rules, (first, second) in ((own, (row.subject, row.object)), (other, (row.object, row.subject))):
            for rule in (rule for rule in rules if rule.effect in PLAIN[:3]):
                made = rule.effect == "transformTo" and rule.given["stype"]
                if avatar and first == row.subject:
                    parts.add(f"turns into {made}" if made else "dies")
                else:
                    parts.add(f"{first} becomes {made}" if made else f"{first} vanishes")
                if rule.effect == "killBoth" or rule.given.get("killSecond"):
                    parts.add("dies" if avatar and second == row.subject else f"{second} vanishes")
        stated = set(re.sub(r" \(or .*?\)", "", row.result).split(", "))
        return stated == parts - {"score +0"} if avatar else stated <= parts

    def conditional(self, row, earlier):
        """For a line of a decision list, which covers what the `earlier` conditions do not."""
        if ("carried" in row.result) > bool(
            row.object in self.names and self._has("pullWithIt", row.subject, row.object)
        ):
            return False
        if (
            "dies" in row.result
            and row.object in self.names
            and self._has("killIfFromAbove", row.subject, row.object)
        ):
            return "above" in row.condition
        named = re.findall(r"(\S+) (?:there|about)", " ".join([*earlier, row.condition]))
        if row.topic == "use":
            named = re.findall(r"makes ([^,]+)", row.result) or named
        ways = [way for way in range(4) if WAYS[way] in self.game.legend.actions] if row.object else [0]
        verdicts = []
        for at, held in enumerate(self.holdings()):
            sided = not at or any(side in " ".join([*earlier, row.condition]) for side in SIDES)
            for way in ways if sided else ways[:1]:
                for company in [(), *((name,) for name in dict.fromkeys(named) if name in self.names)]:
                    first = [self._holds(one, held, SIDES[way], company) for one in (*earlier, row.condition)]
                    if first[-1] and not any(first[:-1]) and self._within_bounds(row.result, held):
                        verdicts.append(
                            self._collision(row, held, way, company)
                            if row.object
                            else self._alone(row, held, company)
                        )
        if "carried" in row.result and not verdicts:
            return True
        return True in verdicts and False not in verdicts

    def strike(self, row):
        avatar = (0, 6, self.names[self.start.avatar_type])
        if row.object == EDGE:
            rules = [rule for rule in self._has(("kill", "transform"), row.subject) if rule.second == "EOS"]
            stated = re.search(r"score (\S+)", row.result)
            return any(rule.given["scoreChange"] == (float(stated[1]) if stated else 0) for rule in rules)
        state = self._level((avatar, (3, 3, row.subject), (3, 3, row.object))).start()
        before, after = state.observation, state.advance("NIL")
        happened = self._words(before, after, row.subject)
        if "score" not in row.result and f"{row.object} vanishes" in self._words(before, after, row.object):
            happened = {part for part in happened if "score" not in part}  # The other's rule states it.
        return self._same(row.result, happened, after)

    def lifetime(self, row):
        state = self._level(
            ((0, 6, self.names[self.start.avatar_type]), (3, 3, row.subject)), (row.subject,)
        ).start()
        ticks, kind = int(re.search(r"\d+", row.result)[0]), self.names.index(row.subject)
        first = state.observation.sprites["id"][state.observation.kinds == kind][0]
        lasts = [first in state.advance("NIL").sprites["id"] for _ in range(ticks + 1)]
        timers = [rule.given.get("timer") or 0 for rule in self._has("", row.subject)]
        return (not lasts[-1] and all(lasts[: max(ticks - 2, 0)])) or any(
            abs(timer - ticks) <= 1 < timer for timer in timers
        )

    def spawn(self, row):
        sprite = self.game.sprites[row.subject] if row.subject in self.names else None
        if sprite is None:
            return False
        lists = [rule.given.get("stype") for rule in self._has(("spawn", "transform"), row.subject)]
        if any(word in sprite.sprite_class for word in ("Spawn", "Bomber", "Spread")):
            lists += [value for key, value in sprite.given.items() if key.startswith("stype")]
            lists += [row.subject] * (sprite.sprite_class == "Spreader" and not sprite.given["stype"])
        made = {name for names in lists if names for name in names.split(",")}
        period = re.match(r"every (\d+) ticks", row.condition)
        timers = {sprite.given["cooldown"], *(rule.given.get("timer") for rule in self._has("", row.subject))}
        return row.object in made and (not period or int(period[1]) in timers)

    def ending(self, row):
        """With the counts of the level's start, changed as the condition says. Hidden sprites stay."""
        counts, tick = self.census.copy(), re.fullmatch(r"at tick (\d+)", row.condition)
        if tick:
            limits = [
                (given["limit"], given["win"]) for name, given in self.game.endings if name == "Timeout"
            ]
            return (int(tick[1]) - 1, row.result == "win") in [*limits, (2000, False)]
        for amount, name in re.findall(
            r"(no|some|at most \d+|\d+ or more) (\S+) (?:is|are) left", row.condition
        ):
            counts[name] = (
                {"no": 0, "some": 1}.get(amount)
                if amount in ("no", "some")
                else int(re.search(r"\d+", amount)[0])
            )
        if "dead" in row.condition:
            counts[self.names[self.start.avatar_type]] = 0
        for name, given in self.game.endings:
            groups = [value for key, value in given.items() if key.startswith("stype") and value]
            now, before = (
                sum(census[member] for group in groups for member in self.game.family(group))
                for census in (counts, self.census)
            )
            exact = name.startswith("Multi") and not given.get("min")
            reached = (
                now == given["limit"]
                if exact
                else now >= given["limit"]
                if given.get("min") or "More" in name
                else now <= given["limit"]
            )
            if now != before and reached and given["win"] == (row.result == "win"):
                return True
        return False

    def verdicts(self, frame):
        """For each row that has a probability, whether it is true."""
        earlier, single = (
            {},
            {"strike": self.strike, "motion": self.lifetime, "spawn": self.spawn, "ending": self.ending},
        )
        for row in frame.dropna(subset="probability").itertuples():
            conditions = earlier.setdefault((*row[1:4], *re.findall(r"^every \d+|^each", row.condition)), [])
            true = single[row.topic](row) if row.topic in single else self.conditional(row, conditions)
            yield row, true or (row.topic in ("block", "touch", "bump", "strike") and self.described(row))
            conditions.append(row.condition)
