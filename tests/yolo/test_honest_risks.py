"""Games in which a risk of death is easily misjudged."""

import pytest
from small_games import game, wander, watch

DEATH_LOSES = "SpriteCounter stype=avatar win=False"


def after(level, *actions):
    state = level.start()
    for action in actions:
        state.advance(action)
    return state.observation


def test_an_avatar_that_cannot_turn_about_does_not_risk_what_is_behind_it():
    snake = game(
        "trail > Immovable; avatar > OngoingTurningAvatar speed=1 spawnBehind=trail",
        "avatar trail wall > killSprite",
        DEATH_LOSES,
    ).level("wwwwwwwwwwwwww\nw............w\nwA...........w\nwwwwwwwwwwwwww")
    risk = watch(snake, *["RNNNNLNLULD"] * 5).avatar.death_probability
    assert risk(after(snake, "RIGHT", "NIL", "NIL"), "LEFT") < 0.05
    assert risk(after(snake, "RIGHT", "NIL", "NIL", "UP", "LEFT"), "DOWN") > 0.9


def test_a_chaser_heads_for_where_the_avatar_goes():
    chase = game(
        "hound > Chaser stype=avatar", "avatar EOS > stepBack; avatar hound > killSprite", DEATH_LOSES
    )
    known = wander(chase.level("A.....\n......\n......\n......\n.....h"), episodes=30)
    diagonal = after(chase.level("....\n.A..\n..h.\n...."))
    risks = [known.avatar.death_probability(diagonal, action) for action in ("RIGHT", "DOWN", "UP", "NIL")]
    assert risks == pytest.approx([1, 1, 0, 0], abs=0.1)


def test_a_wanderer_that_vanishes_as_it_strikes_is_not_taken_to_shun_the_avatar():
    wasps = game(
        "hornet > RandomNPC",
        "avatar EOS > stepBack; hornet EOS > stepBack; avatar hornet > killBoth",
        DEATH_LOSES,
    )
    known = wander(wasps.level("A...\n....\n....\n...h"), episodes=60)
    risk = known.avatar.death_probability(after(wasps.level(".....\n.Ah..\n.....")), "NIL")
    assert risk == pytest.approx(0.25, abs=0.1)


def test_ground_that_is_everywhere_kills_where_nothing_covers_it():
    """Flies are always about, and are harmless."""
    marsh = game(
        "bog > Immovable; plank > Immovable; stone > Immovable; fly > RandomNPC",
        "avatar plank stone > shieldFrom ftype=killSprite stype=bog; avatar bog > killSprite;"
        "avatar EOS > stepBack; fly EOS > stepBack",
        DEATH_LOSES,
        "p > bog plank; s > bog stone; f > bog fly fly fly fly; A > bog plank avatar",
    ).level("Appsssf\nppppssf\nppsssff\nppssssf")
    known = wander(marsh, episodes=30)
    deadly = known.to_frame().query("result == 'dies'")
    assert set(deadly.object) == {"bog"}
    edge = after(marsh, *["RIGHT"] * 5)
    assert (
        known.avatar.death_probability(edge, "LEFT")
        < 0.05
        < 0.9
        < known.avatar.death_probability(edge, "RIGHT")
    )


def test_several_of_a_kind_are_no_deadlier_than_one():
    pits = game("pit > Immovable", "avatar pit > killSprite", DEATH_LOSES, "q > pit pit pit")
    risk = watch(pits.level("Ap"), "R").avatar.death_probability
    assert risk(after(pits.level("Aq")), "RIGHT") == pytest.approx(risk(after(pits.level("Ap")), "RIGHT"))


def test_the_last_point_of_health_and_a_bystander_at_its_loss():
    """Mats are stepped on all the time. One lay under the thorn that killed."""
    garden = game(
        "mat > Immovable; thorn > Immovable; nettle > Immovable; avatar > MovingAvatar healthPoints=3",
        "avatar thorn nettle > subtractHealthPoints",
        DEATH_LOSES,
        "x > mat thorn",
    )
    known = watch(garden.level("nmmAmmt.x"), "RLRLRLLLLR", "RRRLRRR")
    assert known.avatar.death_probability(after(garden.level("Am")), "RIGHT") < 0.1
    worn = after(garden.level("Attn"), "RIGHT", "RIGHT")
    assert known.avatar.death_probability(worn, "RIGHT") > 0.9


def test_hunger_kills_before_that_is_seen():
    hunger = game(
        "avatar > MovingAvatar healthPoints=9",
        "avatar TIME > subtractHealthPoints timer=3 repeating=True",
        DEATH_LOSES,
    ).level("A.")
    known, state, risks = watch(hunger, "N" * 20), hunger.start(), []
    while state.observation.alive:
        risks.append(known.avatar.death_probability(state.observation, "NIL"))
        state.advance("NIL")
    assert max(risks[:-1]) < 0.05 < 0.9 < risks[-1]


def test_only_a_shot_takes_its_heading_from_the_avatar():
    gallery = game(
        "gun > SpawnPoint stype=dart cooldown=4; dart > Missile orientation=DOWN; avatar > OrientedAvatar",
        "avatar dart > killSprite; dart EOS > killSprite",
        DEATH_LOSES,
    )
    known = watch(gallery.level("..g\n...\n.A."), *["NNNNNNNNNNNNRNNNN"] * 3)
    state = gallery.level("A.g\n...\n...").start()
    for _ in range(8):
        darts = (
            known.game.predict(state.observation, "NIL")
            .to_frame()
            .query("type == @known.legend.position('dart')")
        )
        assert (darts.x == 2).all()
        assert known.motion.death_probability(state.observation, 1, 0) < 0.02
        state.advance("NIL")


def test_a_spawner_that_shelters_from_its_brood():
    hive = game(
        "hive > SpawnPoint stype=bee cooldown=3; bee > Missile orientation=RIGHT",
        "avatar hive > shieldFrom ftype=killSprite stype=bee; avatar bee > killSprite; bee EOS > killSprite",
        DEATH_LOSES,
    ).level("Ah...\n.....")
    known = watch(hive, *["R" + "N" * 20 + "DRRUNNNN"] * 5)
    assert known.motion.killers(after(hive), 1, 0).get("hive", 0) < 0.15


def test_what_kills_one_type_of_avatar_may_spare_another():
    fire = game(
        "fire > Immovable; suit > Immovable; bare > MovingAvatar; clad > MovingAvatar",
        "bare fire > killSprite; bare suit > transformTo stype=clad killSecond=True",
        "MultiSpriteCounter stype1=bare stype2=clad win=False",
    )
    level = fire.level("fbsf")
    risk = watch(level, *["L"] * 9, "R").avatar.death_probability
    assert 0.5 < risk(after(level, "RIGHT"), "RIGHT") < 0.8 < 0.95 < risk(after(level), "LEFT")
