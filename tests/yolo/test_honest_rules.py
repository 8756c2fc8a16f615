"""Games in which the nearest explanation is the wrong one. What is said with confidence must be true."""

from pathlib import Path

import numpy as np
import pytest
from small_games import game, watch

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
    assert chance(early, "object == 'store'") < 0.85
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
    assert sureness((2, 1, 2, 3), (3, 1, 7, 1)) < 0.5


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


def test_a_row_of_pushed_boxes_does_not_move_by_itself():
    train = game("box > Passive", "box avatar box > bounceForward repeat=3", "Timeout limit=99 win=False")
    known = watch(train.level("Abbb........."), "R" * 8)
    assert not known.masks.moving().any()
    assert rules(known, "topic == 'touch'") == [("", "pushes it")]


def test_a_cannon_that_is_destroyed_does_not_become_its_own_shot():
    battery = game(
        "cannon > SpawnPoint stype=beam; beam > Missile orientation=UP; rock > Missile orientation=RIGHT",
        "beam EOS > killSprite; cannon rock > killBoth",
        "Timeout limit=99 win=False",
    ).level("A.........\n..........\nr........c")
    known = watch(battery, *["N" * 12] * 5)
    assert rules(known, "subject == 'cannon' and topic == 'strike'") == [("", "cannon vanishes")]
    assert known.objects.spawners("beam") == ["cannon"]


def test_what_appears_only_under_the_avatar_is_no_sure_spawn():
    def sureness(well, rule):
        level = game(f"pump > {well}; drop > Flicker", rule, "Timeout limit=99 win=False").level("Ap.")
        return chance(watch(level, *["NNNNRRNNNN"] * 8), "topic == 'spawn'")

    assert sureness("Immovable", "avatar pump > spawn stype=drop") < 0.5
    assert sureness("SpawnPoint stype=drop cooldown=4", "avatar EOS > stepBack") > 0.95


def test_births_in_one_tick_are_one_piece_of_evidence():
    def sureness(layout):
        level = game(
            "nest > SpawnPoint stype=egg cooldown=9; egg > Immovable",
            "avatar EOS > stepBack",
            "Timeout limit=99 win=False",
        ).level(layout)
        return chance(watch(level, "NN"), "topic == 'spawn'")

    assert sureness("A.n.n.n.n.n.n") == sureness("A.n") < 0.9


def test_one_odd_step_does_not_spoil_a_rule():
    brambles = game(
        "bramble > Immovable; avatar > MovingAvatar healthPoints=99",
        "avatar bramble > subtractHealthPoints",
        "Timeout limit=999 win=False",
        "x > bramble bramble",
    ).level("Ab.x")
    assert chance(watch(brambles, *["RLNRL" * 9] * 3, "RRR"), "result == 'health -1'") > 0.7


def test_a_chaser_that_repeats_its_route_has_no_cycle():
    known = KnowledgeBase(Legend("maze", ("me", "hound"), (None, "npc"), ("NIL",)))
    route = np.cumsum(
        [(0, 0), *([(1, 0)] * 3 + [(0, 1)] * 2 + [(1, 0)] * 4 + [(0, 1)] * 5 + [(1, 0)]) * 2], axis=0
    )
    for _ in range(20):
        state = None
        for x, y in route:
            before, state = (
                state,
                Observation.from_cells((20, 20), (0, 19, 19), [(1, 1, x, y)], previous=state),
            )
            if before:
                known.learn(before, "NIL", state)
    assert "choosing anew" not in known.describe()


def test_two_of_a_kind_at_once_are_no_exception():
    level = game(
        "guard > Immovable",
        "avatar guard > reverseDirection scoreChange=-1",
        "Timeout limit=1 win=False",
        "x > guard guard",
    ).level("gAx")
    assert "failed" not in watch(level, *["L"] * 6, "R").describe()


def test_what_a_rule_spends_is_no_untried_condition():
    level = game(
        "key > Resource limit=1; door > Immovable",
        "key avatar > collectResource; door avatar > killIfOtherHasMore resource=key limit=1;"
        "avatar door > changeResource resource=key value=-1; avatar door > stepBack",
        "Timeout limit=99 win=False",
    ).level("Akd")
    assert chance(watch(level, *["RR"] * 9), "result == 'door vanishes, key -1'") > 0.9


def test_a_shot_that_is_spent_unseen_is_no_dud():
    hall = game(
        "bolt > Missile; avatar > ShootAvatar stype=bolt",
        "avatar wall > stepBack; bolt wall EOS > killSprite",
        "Timeout limit=999 win=False",
    ).level("wA.........")
    known = watch(hall, *["SNNSNLSSSSSS"] * 3)
    assert rules(known, "topic == 'use'") == [("", "makes bolt")]
    assert "failed" not in known.describe()


def test_lining_up_with_a_thing_is_no_teleport():
    dock = game(
        "berth > Immovable; avatar > MovingAvatar speed=0.25",
        "avatar berth > align",
        "Timeout limit=99 win=False",
    ).level("A.b.")
    assert watch(dock, *["R" * 5] * 5).objects.portals() == {}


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
