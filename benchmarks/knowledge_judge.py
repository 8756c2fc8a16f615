"""Whether a stated rule is true, by experiments and by the game's own description.

An experiment is repeated from each side and over amounts of health and of each resource. A rule is true if it
states the result of every experiment that it covers. It is not faulted for the bounds of what it changes
itself: a full pocket, an empty one, or the last point of health. Where the description gives a pair only
rules without conditions, a statement of just those is true as well, since not every avatar can be set to
walk. A rule that neither confirms is false.
"""

import math
import re
from collections import Counter

from knowledge_experiments import EDGE, Experiments

SIDES = ("to the left", "to the right", "above", "below")
PLAIN = ("killSprite", "killBoth", "transformTo", "stepBack", "undoAll")


class Judge:
    def __init__(self, level, layout):
        self.game, self.names, self.lab = level.game, level.legend.names, Experiments(level)
        self.census = Counter(name for symbol in layout for name in self.game.mapping.get(symbol, ()))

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
        tops = {"health": self.lab.health_limit - 1, **self.lab.limits}
        for name, change in re.findall(r"(\S+) ([+-]\d+)", result):
            total = amounts.get(name, 0) + int(change)
            if name != "score" and (
                total > tops.get(name, total) if int(change) > 0 else total < (name == "health")
            ):
                return False
        return True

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

    def _mover(self, row):
        """The type of avatar that a rule is about, or that pushes its subject."""
        is_avatar = self.game.legend.categories[self.names.index(row.subject)] == "avatar"
        return row.subject if is_avatar else self.lab.avatar

    def _collision(self, row, held, way, company):
        """None if the experiment does not bear on the rule."""
        avatar, behind = self._mover(row), re.findall(r"with (.*?)(?: or .*)? behind it", row.condition)
        chain = [[avatar], *[[row.subject]] * (row.subject != avatar), [row.object, *company], behind]
        before, after, blocked = self.lab.press(chain, way, held)
        if row.topic == "block":
            return blocked == (row.result == "blocked") if after.alive or row.result == "blocked" else None
        happened = self.lab.changes(before, after, row.object)
        if after.position == (0, 0) and not blocked:
            happened |= {
                f"is sent to {name}"
                for name in self.names
                if (0, 0) in self.lab.sprites(after, name).values()
            }
        if row.object == EDGE and math.dist(before.position, after.position) > 3:
            happened.add("wraps round")
        was, now = (self.lab.sprites(one, row.object) for one in (before, after))
        if any(now.get(id_, place) != place for id_, place in was.items()):
            happened.add("pushes it")
        same = self._same(row.result, happened, after)
        if not same and company and company[0] not in row.condition:
            # What another line's companion does by itself is no fault of this line.
            return None if self.lab.changes(*self.lab.press([[avatar], company], way, held)[:2]) else same
        return same

    def _alone(self, row, held, company):
        period = int(found[1]) if (found := re.match(r"every (\d+) ticks", row.condition)) else 1
        state = self.lab.alone(row.subject, held, company, period if row.topic == "time" else None)
        for _ in range(2 * period - 1):
            before, after = state.observation, state.advance("USE" if row.topic == "use" else "NIL")
            made = {f"makes {self.names[kind]}" for kind in after.kinds[1:][after.sprites["age"][1:] == 0]}
            if happened := self.lab.changes(before, after) | (made if row.topic == "use" else set()):
                break
        timers = {rule.given.get("timer") for rule in self.game.rules if rule.second == "TIME"}
        return self._same(row.result, happened, after) and period in {1, *timers}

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
        parts = {f"score {sum(rule.given['scoreChange'] for rule in own + other):+g}"}
        avatar = row.topic != "strike"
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
        ways = self.lab.ways(self._mover(row)) if row.object else [0]
        verdicts = []
        for at, held in enumerate(self.lab.holdings()):
            sided = not at or any(side in " ".join([*earlier, row.condition]) for side in SIDES)
            for way in ways if sided else ways[:1]:
                for company in [(), *((name,) for name in dict.fromkeys(named) if name in self.names)]:
                    first = [self._holds(one, held, SIDES[way], company) for one in (*earlier, row.condition)]
                    if first[-1] and not any(first[:-1]):
                        verdict = (
                            self._collision(row, held, way, company)
                            if row.object
                            else self._alone(row, held, company)
                        )
                        if verdict or self._within_bounds(row.result, held):
                            verdicts.append(verdict)
        if "carried" in row.result and not verdicts:
            return True
        return True in verdicts and False not in verdicts

    def strike(self, row):
        if row.object == EDGE:
            rules = [rule for rule in self._has(("kill", "transform"), row.subject) if rule.second == "EOS"]
            stated = re.search(r"score (\S+)", row.result)
            return any(rule.given["scoreChange"] == (float(stated[1]) if stated else 0) for rule in rules)
        state = self.lab.together(row.subject, row.object)
        before, after = state.observation, state.advance("NIL")
        happened = self.lab.changes(before, after, row.subject)
        if "score" not in row.result and f"{row.object} vanishes" in self.lab.changes(
            before, after, row.object
        ):
            happened = {part for part in happened if "score" not in part}  # The other's rule states it.
        return self._same(row.result, happened, after)

    def lifetime(self, row):
        state = self.lab.together(row.subject, alive=(row.subject,))
        ticks = int(re.search(r"\d+", row.result)[0])
        (first,) = self.lab.sprites(state.observation, row.subject)
        lasts = [first in state.advance("NIL").sprites["id"] for _ in range(ticks + 1)]
        timers = [rule.given.get("timer") or 0 for rule in self._has("", row.subject)]
        return (not lasts[-1] and all(lasts[: max(ticks - 2, 0)])) or any(
            abs(timer - ticks) <= 1 < timer for timer in timers
        )

    def spawn(self, row):
        sprite = self.game.sprites[row.subject] if row.subject in self.names else None
        if sprite is None:
            return False
        # What a meeting makes, or what a sprite turns into, is no spawn. Its own ground is always met.
        ground = {name for names in self.game.mapping.values() if row.subject in names for name in names}
        rules = self._has("spawn", row.subject)
        lists = [rule.given["stype"] for rule in rules if rule.second in {"TIME", *ground} - {row.subject}]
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
            counts[self.lab.avatar] = 0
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
        earlier = {}
        single = {"strike": self.strike, "motion": self.lifetime, "spawn": self.spawn, "ending": self.ending}
        for row in frame.dropna(subset="probability").itertuples():
            conditions = earlier.setdefault((*row[1:4], *re.findall(r"^every \d+|^each", row.condition)), [])
            true = single[row.topic](row) if row.topic in single else self.conditional(row, conditions)
            yield row, true or (row.topic in ("block", "touch", "bump", "strike") and self.described(row))
            conditions.append(row.condition)
