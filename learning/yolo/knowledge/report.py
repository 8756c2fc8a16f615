"""The rules in plain words, and as frames."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import groupby
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from learning.yolo.knowledge.learn.claims import Claims
from learning.yolo.knowledge.learn.effects import (
    BLOCKS,
    HEALTH,
    MOVING,
    NOTHING,
    OLD_AGE,
    SIDES,
    Effect,
    Key,
    Stage,
)
from learning.yolo.knowledge.learn.pair_rule import Line, PairRule
from learning.yolo.knowledge.learn.rulebook import Rulebook
from learning.yolo.knowledge.learn.track_record import corrected

if TYPE_CHECKING:
    import pandas as pd

TOPICS = {
    "block": ("Blocking", "{subject} into {object}"),
    "touch": ("Touching", "{subject} on {object}"),
    "bump": ("Effects of a blocked move", "{subject} against {object}"),
    "use": ("USE", "{subject}"),
    "time": ("Time", "{subject}"),
    "strike": ("Other collisions", "{subject} meets {object}"),
    "motion": ("Motion", "{subject}"),
    "spawn": ("Spawning", "{subject}"),
    "ending": ("Endings", "the game"),
}
SIDE_WORDS = dict(zip(SIDES, ("to the left", "to the right", "above", "below"), strict=True))


class Statement(NamedTuple):
    topic: str
    subject: str
    object: str
    condition: str
    result: str
    probability: float
    support: int
    remark: str = ""
    rule_class: str = ""
    """That of its track record, if it is not the topic."""


def name_of(model: Rulebook, kind: int) -> str:
    return "" if kind < 0 else model.legend.names[kind] if kind < model.edge else "the edge"


def _effect_words(model: Rulebook, effect: Effect, stage: int, subject: int, kind: int) -> str:
    if effect == NOTHING:
        return "free" if stage == Stage.BLOCK else "nothing happens"
    left = model.remains.get((kind, subject), [-1])[0]
    parts = {
        "blocked": effect.blocks,
        "dies": effect.dies and not effect.wins,
        f"{name_of(model, kind)} "
        + (f"becomes {name_of(model, left)}" if left >= 0 else "vanishes"): effect.removes,
        "pushes it": effect.pushes,
        "is carried along": effect.carries,
        f"makes {name_of(model, model.shots.get(subject, -1)) or 'something'}": effect.fires,
        f"turns into {name_of(model, effect.becomes)}": effect.becomes >= 0,
        "wins" if effect.becomes >= 0 else "wins, and is gone": effect.wins,
        "wraps round"
        if effect.exit == model.edge
        else f"is sent to {name_of(model, effect.exit)}": effect.exit >= 0,
        **{f"{'health' if name == HEALTH else name} {change:+}": True for name, change in effect.gains},
        f"score {effect.score:+g}": effect.score != 0,
    }
    return ", ".join(words for words, applies in parts.items() if applies)


def _condition_words(model: Rulebook, rule: PairRule, line: Line, stage: int) -> str:
    parts = []
    for condition in line.conditions:
        feature = rule.features[condition.feature]
        if feature == MOVING:
            parts.append("moving" if condition.above else "standing")
        elif feature in SIDES:
            parts.append(f"{'when' if condition.above else 'unless'} it is {SIDE_WORDS[int(feature)]}")
        elif isinstance(feature, int):
            parts.append(
                ("with " if condition.above else "without ")
                + name_of(model, feature)
                + (" about" if stage == Stage.USE else " there")
            )
        else:
            names = ["health" if feature == HEALTH else feature] * len(rule.features)
            parts.append(rule.posterior.words([condition], names))
            if condition.high - condition.low > 1:
                parts[-1] += f" (untried between {condition.low:g} and {condition.high:g})"
    return " and ".join(parts) or ("otherwise" if len(rule.lines) > 1 else "")


def _topic(stage: int) -> str:
    return "time" if stage == Stage.TIMER else Stage(stage).name.lower()


def _rule_class(stage: int, rule: PairRule, line: Line) -> str:
    """Misread steps share their circumstances, and so look like a rule with those for its condition."""
    if stage != Stage.USE and any(isinstance(rule.features[one.feature], int) for one in line.conditions):
        return "circumstance"
    return "touch" if stage == Stage.BUMP else Stage(stage).name.lower()


def _setting(model: Rulebook, key: Key) -> str:
    """What held in all that a rule was learned from."""
    stage, subject, kind = key
    if stage == Stage.TIMER:
        return f"every {model.collisions.timers[kind].period} ticks"
    if stage == Stage.BLOCK and subject in model.avatars and kind in model.jams:
        behind = " or ".join(name_of(model, other) for other in sorted(model.jams[kind].behind))
        return f"with {behind} behind it"
    rule, block = model.rules[key], model.rules.get((Stage.BLOCK, subject, kind))
    if stage == Stage.TOUCH and block and block.effects == [BLOCKS] and not rule.sided:
        # The avatar cannot step onto it, so it came to the avatar, and perhaps from one side only.
        sides = [words for side, words in SIDE_WORDS.items() if side in rule.features]
        return f"when it is {sides[0]}" if len(sides) == 1 else ""
    return "each tick" if stage == Stage.TIME else ""


def _collision_rows(model: Rulebook, claims: Claims) -> Iterator[Statement]:
    for key, rule in sorted(model.rules.items()):
        stage, subject, kind = key[0], key[1], -1 if key[0] == Stage.TIMER else key[2]
        # That a type lets the avatar pass goes without saying beside what touching it does.
        usual = NOTHING if stage != Stage.TOUCH and (subject in model.avatars) else None
        for line in rule.lines if any(line.effect != usual for line in rule.lines) else ():
            conditions = _setting(model, key), _condition_words(model, rule, line, stage)
            condition = ", ".join(filter(None, conditions))
            result = _effect_words(model, line.effect, stage, subject, kind)
            probability, untried = claims.of_line(key, line)
            remark = f", failed {line.exceptions:,}x" if line.exceptions else ""
            remark += f"; untried {untried}" if untried else ""
            names = name_of(model, subject), name_of(model, kind)
            row = Statement(_topic(stage), *names, condition, result, probability, line.support, remark)
            yield row._replace(rule_class=_rule_class(stage, rule, line))


def _removal_rows(model: Rulebook, claims: Claims) -> Iterator[Statement]:
    collisions = model.collisions
    for (kind, cause), count in sorted(collisions.removals.counts.items()):
        probability, name = claims.of_removal(kind, cause), name_of(model, kind)
        if cause == OLD_AGE and kind in model.lifetimes:
            ticks = model.lifetimes[kind]
            yield Statement(
                "motion", name, "", "", f"vanishes after {ticks} tick{'s' * (ticks > 1)}", probability, count
            )
        elif (
            cause != OLD_AGE and cause not in model.avatars and collisions.removals.rate((kind, cause)) > 0.2
        ):
            left, points = model.remains.get((kind, cause), [-1])[0], collisions.points.get((kind, cause), 0)
            fate = f"{name} becomes {name_of(model, left)}" if left >= 0 else f"{name} vanishes"
            # When both vanish, nothing shows which of them was turned into what is left.
            fate += f" (or {name_of(model, cause)} does)" * (
                left >= 0 and cause != kind and (cause, kind) in collisions.removals.counts
            )
            fate += f", score {points:+g}" * bool(points)
            yield Statement("strike", name, name_of(model, cause), "", fate, probability, count)


def _other_rows(model: Rulebook) -> Iterator[Statement]:
    for kind, gait in model.gaits.items():
        step, period = gait.step, gait.period
        words = f"moves {step:.3g} cell{'s' * bool(step != 1)} " + (
            f"every {period} ticks" if period > 1 else "a tick"
        )
        words += f", {gait.style}" + f", choosing anew every {gait.cycle} ticks" * (gait.cycle > 1)
        yield Statement("motion", name_of(model, kind), "", "", words, np.nan, gait.moves)
    for brood in model.broods:
        when = (
            f"every {brood.period} ticks, " * (brood.period > 1)
            + f"{brood.rate:.{0 if brood.rate > 0.1 else 1}%} of the time"
        )
        spawner, spawned = name_of(model, brood.spawner), name_of(model, brood.kind)
        yield Statement(
            "spawn", spawner, spawned, when, f"spawns {spawned}", brood.probability, brood.support
        )
    for outcome, condition, probability, support in model.endings.words():
        yield Statement("ending", "", "", condition, outcome, probability, support)


def statements(model: Rulebook) -> list[Statement]:
    """With the probabilities that the evidence alone gives."""
    claims = Claims(model)
    rows = [*_collision_rows(model, claims), *_removal_rows(model, claims), *_other_rows(model)]
    rows.sort(key=lambda row: list(TOPICS).index(row.topic))
    return [row._replace(rule_class=row.rule_class or row.topic) for row in rows]


def _rows(model: Rulebook) -> list[Statement]:
    return [
        row
        if np.isnan(row.probability)
        else row._replace(probability=corrected(row.probability, row.rule_class))
        for row in statements(model)
    ]


def rules_frame(model: Rulebook) -> pd.DataFrame:
    import pandas as pd

    return pd.DataFrame(_rows(model), columns=Statement._fields).drop(columns=["remark", "rule_class"])


def thresholds_frame(model: Rulebook) -> pd.DataFrame:
    import pandas as pd

    rows = [
        (
            _topic(stage),
            name_of(model, subject),
            name_of(model, -1 if stage == Stage.TIMER else kind),
            feature or "health",
            int(low),
            int(high),
        )
        for (stage, subject, kind), rule in sorted(model.rules.items())
        for line in rule.lines
        for position, _, low, high in line.conditions
        if isinstance(feature := rule.features[position], str)
    ]
    return pd.DataFrame(
        sorted(set(rows)), columns=["topic", "subject", "object", "resource", "below", "above"]
    )


def describe(model: Rulebook) -> str:
    lines = [f"{model.legend.game}: learned from {model.steps:,} steps. The first line that holds decides."]
    for topic, rows in groupby(_rows(model), key=lambda row: row.topic):
        title, template = TOPICS[topic]
        lines += ["", title]
        for row in rows:
            chance = "" if np.isnan(row.probability) else f"{row.probability:.1%}, "
            who = template.format(subject=row.subject, object=row.object) + f", {row.condition}" * bool(
                row.condition
            )
            lines.append(f"  {who}: {row.result}  ({chance}seen {row.support:,}x{row.remark})")
    return "\n".join(lines)
