"""What is learned from recorded GVGAI play, against the games' true rules."""

from functools import cache

import numpy as np
import pytest

from learning.yolo import KnowledgeBase, Observation, Trace
from learning.yolo.knowledge.learn.effects import Effect

# Each game is learned from every nth episode, which is enough and keeps the tests quick.
EVERY = {
    "zelda": 3,
    "frogs": 5,
    "aliens": 7,
    "sokoban": 7,
    "portals": 4,
    "chipschallenge": 4,
    "firecaster": 1,
    "boulderdash": 2,
    "jaws": 1,
}


@cache
def learned(folder, game):
    trace = Trace.load(folder / "gvgai" / "traces" / f"{game}.jsonl.gz").select(
        episodes=range(0, 600, EVERY[game])
    )
    steps = [step for step in trace if step.result]
    known = KnowledgeBase(trace.legend)
    for step in steps:
        known.learn(step.observation, step.action, step.result)
    return known, steps


@pytest.fixture
def game(shared_data):
    return lambda name: learned(shared_data, name)


def scene(known, avatar, *sprites, previous=None, **more):
    """A 12x9 field with sprites given as (name, x, y)."""
    number = known.legend.position
    rows = [(id_, number(name), x, y) for id_, (name, x, y) in enumerate(sprites)]
    return Observation.from_cells((12, 9), (number(avatar[0]), *avatar[1:]), rows, previous=previous, **more)


def names(known, mask):
    return set(np.array(known.legend.names)[mask])


def thresholds(known):
    return {(row.object, row.resource, row.below, row.above) for row in known.thresholds().itertuples()}


@pytest.mark.parametrize("name", EVERY)
def test_steps_are_foreseen(game, name):
    known, steps = game(name)
    right = []
    for _, _, state, action, result in steps[::7]:
        guess = known.game.predict(state, action)
        right.append(
            (guess.position, guess.score, guess.outcome) == (result.position, result.score, result.outcome)
        )
    assert np.mean(right) > (0.995 if name in ("sokoban", "chipschallenge") else 0.96)


def test_an_enemy_between_cells_is_deadly_whatever_its_category(game):
    known, _ = game("frogs")
    assert known.objects.category("fastRtruck") == "movable"
    assert known.motion.greatest_step("fastRtruck") == pytest.approx((5 / 28, 0), abs=1e-5)
    earlier = scene(known, ("avatar", 9, 8), ("fastRtruck", 3 + 21 / 28, 4), block=28)
    state = scene(known, ("avatar", 9, 8), ("fastRtruck", 3 + 26 / 28, 4), block=28, previous=earlier)
    assert [known.motion.death_probability(state, x, 4) > 0.9 for x in (3, 4, 5, 6)] == [
        False,
        True,
        True,
        False,
    ]
    assert list(known.motion.killers(state, 5, 4)) == ["fastRtruck"]
    jaws, _ = game("jaws")
    earlier = scene(jaws, ("avatar", 5, 5), ("whale", 3 + 34 / 38, 4), block=38)
    state = scene(jaws, ("avatar", 5, 5), ("whale", 3 + 37 / 38, 4), block=38, previous=earlier)
    assert not jaws.avatar.cancelled(state, "NIL", death=True)
    assert list(jaws.motion.killers(state, 5, 4)) == ["whale"]


def test_a_spawner_is_dangerous_with_treasure_on_it(game):
    known, _ = game("jaws")
    assert known.objects.spawns("whalehole") == pytest.approx({"whale": 0.01}, rel=0.2)
    assert known.objects.spawners("piranha") == ["piranhahole"]
    state, risks = None, []
    for _ in range(12):
        state = scene(known, ("avatar", 5, 5), ("whalehole", 0, 3), ("shell", 0, 3), previous=state)
        risks.append(known.motion.killers(state, 0, 3).get("whalehole", 0))
    assert risks == pytest.approx([0.1, *[0] * 9, 0.1, 0], abs=0.02)


@pytest.mark.parametrize(
    ("name", "target", "place", "more"),
    [
        ("aliens", "base", (5, 1), {}),
        ("firecaster", "box", (10, 7), {"facing": (1, 0), "inventory": {"mana": 1}, "health": 3}),
        ("jaws", "whale", (0, 7), {"facing": (-1, 0)}),
    ],
)
def test_use_acts_at_range(game, name, target, place, more):
    known, _ = game(name)
    assert known.avatar.use_targets()[target] == 1
    assert known.avatar.use_targets(scene(known, ("avatar", 5, 7), (target, *place), **more)) == {target: 1}
    assert not known.avatar.use_scores(scene(known, ("avatar", 5, 7), (target, 8, 3), **more))


def test_use_needs_ammunition_and_a_clear_line(game):
    known, _ = game("firecaster")
    armed = {"facing": (1, 0), "health": 3}
    assert not known.avatar.use_targets(scene(known, ("avatar", 1, 1), ("box", 6, 1), **armed))
    walled = scene(known, ("avatar", 1, 1), ("wall", 4, 1), ("box", 6, 1), inventory={"mana": 2}, **armed)
    assert not known.avatar.use_targets(walled)
    assert known.avatar.maxima() == {"health": 3, "mana": 3}
    assert {("fire", "health", 1, 2), ("", "mana", 0, 1)} <= thresholds(known)


def test_the_shark_has_three_outcomes(game):
    known, _ = game("jaws")
    likeliest = []
    for shells in (14, 15, 16):
        effects = known.avatar.effects(scene(known, ("avatar", 5, 5), inventory={"shell": shells}), "shark")
        likeliest.append(max(effects, key=effects.get))
    assert likeliest == [Effect(dies=True), Effect(dies=True, removes=True), Effect(removes=True)]
    assert known.game.endings() == [("loss", "when the avatar is dead"), ("win", "at tick 1001")]


def test_one_step_holds_several_collisions(game):
    known, _ = game("boulderdash")
    state = None
    for _ in range(3):
        state = scene(
            known, ("avatar", 4, 4), ("diamond", 5, 4), ("boulder", 5, 3), facing=(1, 0), previous=state
        )
    after = known.game.predict(state, "RIGHT")
    assert (after.position, after.score, after.inventory) == ((4, 4), 2, {"diamond": 1})
    assert names(known, known.masks.blocking()) == {"wall", "boulder"}
    assert {("exitdoor", "diamond", 8, 9), ("diamond", "diamond", 9, 10)} <= thresholds(known)


def test_a_turn_is_not_a_block_and_types_of_avatar_differ(game):
    known, _ = game("zelda")
    state = scene(known, ("nokey", 4, 4), ("wall", 3, 4), ("goal", 5, 4), facing=(1, 0))
    assert (known.avatar.cancelled(state, "LEFT"), known.avatar.cancelled(state, "RIGHT")) == (False, True)
    assert known.game.predict(state, "LEFT").facing == (-1, 0)
    assert (
        known.game.predict(scene(known, ("withkey", 4, 4), ("goal", 5, 4), facing=(1, 0)), "RIGHT").outcome
        == "win"
    )
    assert names(known, known.masks.avatar()) == set(known.avatar.types()) == {"nokey", "withkey"}
    assert names(known, known.masks.avatar_made()) == {"sword"}
    assert [known.motion.period(f"monster{pace}") for pace in ("Quick", "Normal", "Slow")] == [2, 4, 8]
    assert known.motion.is_random("monsterQuick")


def test_doors_open_on_a_blocked_move(game):
    known, _ = game("chipschallenge")
    after = known.game.predict(
        scene(known, ("avatar", 4, 4), ("reddoor", 5, 4), inventory={"redkey": 1}), "RIGHT"
    )
    assert (after.position, after.score, after.inventory, len(after.sprites)) == ((4, 4), 2, {}, 1)
    assert known.objects.pushable() == {"crate": ["water"]}
    assert known.objects.push_probability("crate", "wall") < 0.01 < known.objects.push_probability("crate")


def test_logs_carry_and_shield(game):
    known, _ = game("frogs")
    state = None
    for x in (5, 5 - 2 / 28):
        state = scene(
            known, ("avatar", 5, 5), ("water", 5, 5), ("water", 5, 4), ("log", x, 5), block=28, previous=state
        )
    assert not known.avatar.in_control(state)
    assert known.game.predict(state, "NIL").position == pytest.approx((5 - 2 / 28, 5))
    assert (
        known.avatar.death_probability(state, "NIL")
        < 0.05
        < 0.9
        < known.avatar.death_probability(state, "UP")
    )
    assert known.avatar.has_survived("water")
    assert not known.avatar.has_survived("slowRtruck")


def test_portals_lead_to_their_exits(game):
    known, _ = game("portals")
    assert known.objects.portals() == {"entry1": "exit1", "entry2": "exit2"}
    state = scene(known, ("avatar", 1, 1), ("entry2", 2, 1), ("exit1", 4, 4), ("exit2", 9, 7))
    assert known.objects.exits(state, "entry2") == [(9, 7)] == [known.game.predict(state, "RIGHT").position]
    assert not known.motion.is_random("horizontal")
    assert not known.game.scores_without_winning()


def test_predicted_hashes_match_those_that_come(game):
    known, steps = game("sokoban")
    assert all(
        known.game.hash(step.observation, step.action) == known.game.hash(step.result) for step in steps
    )
    known, steps = game("zelda")
    plain, full = (
        np.mean(
            [
                known.game.hash(s.observation, s.action, npcs) == known.game.hash(s.result, npcs=npcs)
                for s in steps[:900]
            ]
        )
        for npcs in (False, True)
    )
    assert plain > 0.97 > full


def test_one_odd_step_does_not_set_the_score_of_a_collision(shared_data):
    known = KnowledgeBase.from_traces(shared_data / "gvgai" / "traces" / "aliens.jsonl.gz")
    assert "bomb meets the edge: bomb vanishes  (" in known.describe()


def test_a_shot_is_not_its_own_target(game):
    assert game("firecaster")[0].avatar.use_targets() == {"box": 1}


def test_one_misread_touch_is_no_survival(shared_data):
    known = KnowledgeBase.from_traces(shared_data / "gvgai" / "traces" / "boulderdash.jsonl.gz")
    assert not known.avatar.has_survived("crab")
