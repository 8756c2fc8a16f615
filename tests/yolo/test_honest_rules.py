"""Games in which the nearest explanation is the wrong one. What is said with confidence must be true."""

from pathlib import Path

import numpy as np
import pytest
from small_games import game

from learning.yolo import Budget, KnowledgeBase, Legend, Observation, play
from learning.yolo.knowledge.learn.credit import MISREAD, Suspects, log_sum, regular_or_by_chance

PUSHING = (
    "avatar wall > stepBack; box avatar > bounceForward; box wall box > undoAll; goal avatar > killSprite"
)
JAM = game("goal > Immovable; box > Passive", PUSHING, "SpriteCounter stype=goal win=True").level(
    "wwwwwwwwwwwww\nwbbbbbbbwwwww\nwA.......b..w\nwwwwwwwwwwgww\nwwwwwwwwwwwww"
)
FLOORS = game(
    "turf > Immovable; sand > Immovable; goal > Door; box > Passive",
    PUSHING,
    "SpriteCounter stype=goal win=True",
    "b > sand box; A > turf avatar",
).level("wwwwwwww\nwbbbwwww\nwAttsbtw\nwwwwwgww\nwwwwwwww")


def watch(level, *episodes):
    """Each episode is a text with the first letter of each action."""
    known, names = (
        KnowledgeBase(level.legend),
        {"L": "LEFT", "R": "RIGHT", "U": "UP", "D": "DOWN", "N": "NIL"},
    )
    for letters in episodes:
        state = level.start()
        for letter in letters:
            known.learn(state.observation, names[letter], state.advance(names[letter]))
    return known


def rules(known, query):
    return [tuple(row) for row in known.to_frame().query(query)[["condition", "result"]].to_numpy()]


def chance(known, query):
    return known.to_frame().query(query).probability.item()


def test_a_box_against_a_wall_is_not_called_a_wall():
    known = watch(JAM, "URURURU")
    assert rules(known, "object == 'box'") == [("with wall behind it", "blocked")]
    assert not known.masks.blocking()[known.legend.position("box")]
    assert known.avatar.information_gain(JAM.start().observation, "box") > 0.5


def test_the_floor_under_a_jammed_box_is_not_blamed():
    known = watch(FLOORS, "URURU")
    assert rules(known, "object == 'sand'") == []
    assert rules(known, "object == 'box'") == [("with wall behind it", "blocked")]


@pytest.mark.parametrize("simulator", [True, False])
@pytest.mark.parametrize("level", [JAM, FLOORS])
def test_jammed_boxes_do_not_cost_the_puzzle(level, simulator):
    for known in (None, watch(level, "URURU" * 5)):
        assert play(level, knowledge=known, simulator=simulator).to_frame().outcome.item() == "win"


def test_a_search_that_runs_dry_stops_pruning():
    """What was learned is true of another game, in which boxes never move."""
    solid = game(
        "goal > Immovable; box > Passive", "avatar wall box > stepBack", "Timeout limit=99 win=False"
    )
    known = watch(solid.level("wwwww\nwAb.w\nwgwww"), "R" * 50)
    assert chance(known, "object == 'box'") > 0.95
    assert play(JAM, knowledge=known, learns=False, budget=Budget(100)).to_frame().outcome.item() == "win"


def test_an_avatar_that_transforms_has_not_won_by_dying():
    finish = game(
        "goal > Door; victor > Immovable",
        "avatar wall > stepBack; avatar goal > transformTo stype=victor scoreChange=1",
        "MultiSpriteCounter stype1=victor limit=1 win=True",
    ).level("wwwwww\nwA..gw\nwwwwww")
    known = watch(finish, "RRR", "NRRR")
    assert known.game.endings() == [("win", "when some victor is left")]
    assert rules(known, "object == 'goal'") == [("", "turns into victor, wins, score +1")]
    assert known.objects.spawns("goal") == {}


def test_the_point_of_a_gem_is_not_given_to_the_guard():
    known = KnowledgeBase.from_traces(Path(__file__).with_name("one_episode.jsonl"))
    assert rules(known, "object == 'guard'") == [("", "dies")]
    assert rules(known, "object == 'gem'") == [("", "gem vanishes, gem +1, score +1")]
    assert 0.5 < chance(known, "object == 'guard'") < 0.9


def test_a_timer_and_a_threshold_that_has_not_been_tried():
    hunger = game(
        "store > Immovable; avatar > MovingAvatar healthPoints=12 limitHealthPoints=9",
        "avatar wall > stepBack;"
        "avatar TIME > subtractHealthPoints timer=5 repeating=True; avatar store > addHealthPoints value=5",
        "SpriteCounter stype=avatar win=False",
    ).level("wAsw")
    early, late = watch(hunger, *["R" + "N" * 24] * 10), watch(hunger, "RRNL" * 10 + "LLNNNNRR" * 25)
    assert rules(early, "object == 'store'") == [("", "nothing happens")]
    assert chance(early, "object == 'store'") < 0.8
    assert "untried with health below" in early.describe()
    assert rules(early, "topic == 'time'") == [("every 5 ticks", "health -1")]
    assert "health +5" in dict(rules(late, "object == 'store'")).values()
    state = hunger.start()
    for _ in range(12):
        assert early.game.predict(state.observation, "NIL").health == state.advance("NIL").health


def test_the_side_of_a_touch():
    """A turnstile lets the avatar in from every side but one."""
    known = KnowledgeBase(Legend("stile", ("me", "stile"), (None, "static"), ("LEFT", "RIGHT", "UP", "DOWN")))
    starts = {"RIGHT": (0, 1), "LEFT": (2, 1), "DOWN": (1, 0), "UP": (1, 2)}
    states = {
        action: Observation.from_cells((3, 3), (0, *start), [(1, 1, 1, 1)])
        for action, start in starts.items()
    }
    for action, state in [*states.items()] * 5:
        end = starts[action] if action == "LEFT" else (1, 1)
        known.learn(state, action, Observation.from_cells((3, 3), (0, *end), [(1, 1, 1, 1)], previous=state))
    assert rules(known, "topic == 'block'") == [("when it is to the left", "blocked"), ("otherwise", "free")]
    assert [known.avatar.cancelled(state, action) for action, state in states.items()] == [
        False,
        True,
        False,
        False,
    ]


def test_sprites_that_vanish_together_are_one_piece_of_evidence():
    def sureness(*batches):
        """Each batch of sparks appears at once and lasts two ticks."""
        known = KnowledgeBase(Legend("sparks", ("me", "spark"), (None, "static"), ("NIL",)))
        for count in batches:
            sparks = [(1 + x, 1, 2 * x, 3) for x in range(count)]
            state = Observation.from_cells((12, 4), (0, 0, 0), [])
            for sprites in (sparks, sparks, []):
                before, state = state, Observation.from_cells((12, 4), (0, 0, 0), sprites, previous=state)
                known.learn(before, "NIL", state)
        return chance(known, "result == 'vanishes after 2 ticks'")

    assert sureness(6) == sureness(2) < 0.5
    assert sureness(*[1] * 6) > 0.95


def test_a_bystander_is_not_blamed_when_all_of_a_kind_vanish():
    def sureness(*traps):
        known = KnowledgeBase(Legend("traps", ("me", "trap", "rat"), (None, "static", "npc"), ("NIL",)))
        for _ in range(10):
            state = Observation.from_cells((9, 4), (0, 0, 0), [(1, 2, 0, 3), *traps])
            for sprites in ([(1, 2, 1, 3), *traps], [(1, 2, 2, 3)]):
                before, state = state, Observation.from_cells((9, 4), (0, 0, 0), sprites, previous=state)
                known.learn(before, "NIL", state)
        return chance(known, "result == 'trap vanishes'")

    assert sureness((2, 1, 2, 3)) > 0.95
    assert sureness((2, 1, 2, 3), (3, 1, 7, 1)) < 0.3


def test_a_change_by_the_clock_is_no_sure_lifetime_or_spawn():
    garden = game(
        "seed > Immovable; bud > Immovable; flower > Immovable",
        "seed TIME > transformTo stype=bud timer=3;"
        "bud TIME > transformTo stype=flower timer=8 repeating=True",
        "Timeout limit=99 win=False",
    ).level("A..s..s")
    claims = watch(garden, *["N" * 12] * 10).to_frame().query("topic in ('motion', 'spawn')")
    assert set(claims.topic) == {"motion", "spawn"}
    assert claims.probability.max() < 0.5


def test_an_avatar_that_cannot_turn_about_does_not_risk_what_is_behind_it():
    snake = game(
        "trail > Immovable; avatar > OngoingTurningAvatar speed=1 spawnBehind=trail",
        "avatar trail wall > killSprite",
        "SpriteCounter stype=avatar win=False",
    ).level("wwwwwwwwwwwwww\nw............w\nwA...........w\nwwwwwwwwwwwwww")
    known, state = watch(snake, *["RNNNNLNLULD"] * 5), snake.start()
    for action in ("RIGHT", "NIL", "NIL"):
        state.advance(action)
    assert known.avatar.death_probability(state.observation, "LEFT") < 0.05
    for action in ("UP", "LEFT"):
        state.advance(action)
    assert known.avatar.death_probability(state.observation, "DOWN") > 0.9


def test_rival_causes_get_their_posterior_by_enumeration():
    priors, spared = {"a": 0.5, "b": 0.2, "c": 0.4}, {"a": 0, "b": 0, "c": 6}
    suspects = Suspects(spared.get, priors.get)
    assert suspects.blame({("c", "b", "a"): 3}) == {("c", "b", "a"): "a"}
    weights = {
        name: prior * np.exp(log_sum(regular_or_by_chance(3, spared[name]))) for name, prior in priors.items()
    }
    assert suspects.rivals["a"].suspicion["b"] == pytest.approx(
        weights["b"] / (sum(weights.values()) + MISREAD**3)
    )
