import gzip
import json
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.ndimage import binary_dilation

from battlebayes import InputError
from learning.yolo import Game, KnowledgeBase, Trace, play
from learning.yolo.observation import SEEN, holding
from learning.yolo.vgdl.classes import CLASSES
from learning.yolo.vgdl.effects import EFFECTS

SAMPLES = Path(__file__).parents[2] / "data" / "yolo"
VAULT = (SAMPLES / "vault.txt").read_text()
MOVES = {"l": "LEFT", "r": "RIGHT", "u": "UP", "d": "DOWN", ".": "NIL", "!": "USE"}


def start(sprites, rules, layout, endings="", seed=0):
    """A game from parts separated by semicolons. Each sprite is placed by its first letter."""
    mapping = [
        f"{name[0]} > {name}" for name in (line.split()[0] for line in sprites.split(";")) if name != "avatar"
    ]
    parts = {
        "SpriteSet": sprites,
        "LevelMapping": ";".join([". >", *mapping]),
        "InteractionSet": rules,
        "TerminationSet": endings,
    }
    text = "BasicGame square_size=20 obs=wall\n" + "".join(
        f" {section}\n" + "".join(f"  {line.strip()}\n" for line in lines.split(";"))
        for section, lines in parts.items()
    )
    return Game(text).level(layout.replace("/", "\n")).start(seed)


def after(state, moves):
    for move in moves:
        state.advance(MOVES[move])
    return state.observation


def where(state, name):
    frame = state.observation.to_frame()
    return sorted(
        frame[frame.type == state.level.legend.position(name)][["x", "y"]].itertuples(index=False, name=None)
    )


def summary(seen):
    return seen.sprites[SEEN].tolist(), seen.facts, seen.held, seen.score


@pytest.mark.parametrize(
    ("rule", "moves", "expected"),
    [
        ("avatar thing > stepBack", "r", ((0, 0), True, 1)),
        ("avatar thing > killSprite", "r", ((1, 0), False, 1)),
        ("avatar thing > killBoth", "r", ((1, 0), False, 0)),
        ("thing avatar > bounceForward; thing wall > undoAll", "rr", ((1, 0), True, 1)),
        ("avatar thing > killIfHasLess resource=gold limit=0", "r", ((1, 0), False, 1)),
        ("avatar thing > killIfHasMore resource=gold limit=1", "r", ((1, 0), True, 1)),
        (
            "avatar thing > changeResource resource=gold; avatar thing > killIfHasMore resource=gold limit=2",
            "r.",
            ((1, 0), False, 1),
        ),
        (
            "avatar thing > changeResource resource=gold;"
            "thing avatar > killIfOtherHasMore resource=gold limit=2",
            "r.",
            ((1, 0), True, 0),
        ),
        ("avatar thing > subtractHealthPoints", "r", ((1, 0), True, 1)),
        ("avatar thing > subtractHealthPoints", "r.", ((1, 0), False, 1)),
        ("avatar thing > addHealthPoints killSecond=True", "r", ((1, 0), True, 0)),
        ("thing avatar > cloneSprite", "r.", ((1, 0), True, 4)),
        ("avatar thing > spawn stype=thing", "r", ((1, 0), True, 2)),
        ("avatar thing > spawnIfHasMore resource=gold limit=1 stype=thing", "r", ((1, 0), True, 1)),
        ("avatar thing > spawnIfHasMore resource=null stype=thing", "r", ((1, 0), True, 2)),
        ("thing avatar > transformTo stype=gold", "r", ((1, 0), True, 0)),
        ("avatar thing > transformTo stype=gold", "r", ((1, 0), False, 1)),
        (
            "avatar thing > shieldFrom ftype=killSprite stype=thing; avatar thing > killSprite",
            "r",
            ((1, 0), True, 1),
        ),
        ("avatar thing > killIfFrontal", "r", ((1, 0), True, 1)),
        ("avatar thing > killIfFrontal", "r.", ((1, 0), False, 1)),
        ("avatar thing > killIfNotFrontal", "r", ((1, 0), False, 1)),
        ("avatar thing > spawnIfHasLess resource=gold stype=thing", "r", ((1, 0), True, 2)),
        ("avatar thing > addHealthPointsToMax value=5000 killSecond=True", "r", ((1, 0), True, 0)),
        ("avatar thing > addHealthPoints value=5000 killSecond=True", "r", ((1, 0), True, 1)),
        ("thing avatar > bounceForward; thing wall > undoAll notStype=avatar", "rr", ((2, 0), True, 1)),
        ("thing avatar > transformIfCount stype=gold stypeCount=wall geq=2", "r", ((1, 0), True, 1)),
        ("thing avatar > transformIfCount stype=gold stypeCount=wall leq=1", "r", ((1, 0), True, 0)),
        ("avatar EOS > killAll stype=thing", "l", ((-1, 0), True, 0)),
        ("avatar thing > addTimer timer=3 ftype=killAll stype=thing", "rr.", ((2, 0), True, 1)),
        ("avatar thing > addTimer timer=3 ftype=killAll stype=thing", "rr..", ((2, 0), True, 0)),
        ("avatar thing > transformToAll stype=wall stypeTo=thing", "r", ((1, 0), True, 2)),
        ("avatar thing > setSpeedForAll stype=avatar value=0.5", "rd", ((1, 0.5), True, 1)),
        ("avatar thing > increaseSpeedToAll stype=avatar value=1", "rd", ((1, 2), True, 1)),
        ("avatar thing > decreaseSpeedToAll stype=avatar", "rd", ((1, 0.9), True, 1)),
        ("EOS avatar > stepBack", "l", ((0, 0), True, 1)),
        ("avatar TIME > subtractHealthPoints timer=3 repeating=True", "...", ((0, 0), True, 1)),
        ("avatar TIME > subtractHealthPoints timer=3 repeating=True", "....", ((0, 0), False, 1)),
    ],
)
def test_an_effect(rule, moves, expected):
    state = start(
        "thing > Passive; gold > Resource limit=3; avatar > MovingAvatar healthPoints=2", rule, "At.w"
    )
    seen = after(state, moves)
    assert (seen.position, seen.alive, len(where(state, "thing"))) == expected


@pytest.mark.parametrize(
    ("sprite", "rule", "ticks", "places"),
    [
        ("Missile orientation=RIGHT speed=0.33", "", 3, [(2.6, 0)]),
        ("Missile orientation=RIGHT cooldown=2", "", 4, [(4, 0)]),
        ("Missile orientation=RIGHT", "mover EOS > wrapAround", 4, [(0, 0)]),
        ("Missile orientation=RIGHT", "mover EOS > turnAround", 5, [(3, 2)]),
        ("Missile orientation=RIGHT", "mover EOS > reverseDirection", 6, [(3, 0)]),
        ("Missile orientation=RIGHT timeToLive=2", "", 3, []),
        ("Flicker limit=2", "", 3, [(2, 0)]),
        ("Flicker limit=2", "", 4, []),
        ("Spreader", "", 3, [(1, 0), (2, -1), (2, 1), (3, 0)]),
        ("Chaser stype=avatar speed=0.5", "", 2, [(2, 1)]),
        ("PathChaser stype=avatar", "", 5, [(2, 3)]),
        ("PathAltChaser stype1=avatar cooldown=2", "", 4, [(2, 2)]),
        ("RandomNPC cons=3", "", 3, [(2, 0)]),
    ],
)
def test_a_class(sprite, rule, ticks, places):
    state = start(f"mover > {sprite}", rule, "..m../...../...../..A..")
    after(state, "." * ticks)
    assert where(state, "mover") == places


@pytest.mark.parametrize(
    ("rule", "places"),
    [
        ("spawnBehind", [(0, 0)]),
        ("spawnLeft", [(0, 0)]),
        ("spawnBelow", [(1, 1)]),
        ("spawnAbove stepBack=True", [(0, -1)]),
        ("spawnRight stepBack=True", [(1, 0)]),
        ("transformToSingleton stype_other=wall", [(1, 0)]),
        ("transformIfCount stypeCount=gold geq=5 estype=wall", [(2, 0)]),
    ],
)
def test_where_an_effect_leaves_a_new_sprite(rule, places):
    state = start("thing > Passive; gold > Passive", f"thing avatar > {rule} stype=gold", "Atg")
    after(state, "r")
    assert set(where(state, "gold")) == set(places) | (set() if "Singleton" in rule else {(2, 0)})


@pytest.mark.parametrize(
    ("avatar", "moves", "position", "trail"),
    [
        ("MissileAvatar", ".du", (2, 0), []),
        ("OngoingAvatar", "..l.d", (-1, 1), []),
        ("OngoingTurningAvatar spawnBehind=trail", ".ld", (1, 1), [(0, 0), (1, 0)]),
        ("OngoingShootAvatar stype=trail", ".d!", (0, 2), [(0, 3)]),
        ("ShootAvatar stype=wall,trail ammo=wall", "!", (0, 0), [(1, 0)]),
        ("VerticalAvatar", "rd", (0, 1), []),
        ("NullAvatar", "rd", (0, 0), []),
    ],
)
def test_an_avatar(avatar, moves, position, trail):
    state = start(f"trail > Immovable; avatar > {avatar}", "", "A")
    assert (after(state, moves).position, where(state, "trail")) == (position, trail)


@given(st.lists(st.booleans(), min_size=34, max_size=34))
def test_a_path_chaser_takes_a_shortest_way_around_walls(walls):
    cells = np.array(["m", *(".w"[wall] for wall in walls), "A"]).reshape(6, 6)
    reached, distance = cells == "m", 0
    while distance < 36 and not reached[-1, -1]:
        reached, distance = binary_dilation(reached, mask=cells != "w"), distance + 1
    state = start(
        "mover > PathChaser stype=avatar", "avatar mover > killSprite", "/".join(map("".join, cells))
    )
    assert after(state, "." * (distance - 1)).alive
    assert after(state, ".").alive == (not reached[-1, -1])


def test_classes_that_draw_do_so_evenly():
    sprites = "bit > Immovable; dot > Immovable; hole > BomberRandomMissile stypeMissile=bit,dot,dot"
    state = start(f"{sprites}; mover > RandomMissile", "", "mAh")
    ends = Counter()
    for seed in range(200):
        after(trial := state.copy(seed), "...")
        ends.update(where(trial, "mover"), bits=len(where(trial, "bit")))
    assert ends == pytest.approx({(-2, 0): 50, (2, 0): 50, (0, -2): 50, (0, 2): 50, "bits": 200}, abs=25)


def test_a_chaser_by_sight_follows_only_what_is_straight_ahead():
    state = start("mover > LOSChaser stype=avatar", "", "m.........A")
    ends = []
    for seed in range(100):
        after(trial := state.copy(seed), "." * 8)
        ends += where(trial, "mover")
    assert ends.count((8, 0)) == pytest.approx(25, abs=12)


def test_a_wanderer_turns_only_when_its_cycle_ends():
    state, places = start("mover > RandomNPC cons=12", "", "Am"), []
    for _ in range(200):
        after(state, ".")
        places += where(state, "mover")
    turns = np.flatnonzero(np.diff(places, 2, axis=0).any(axis=1)) + 3
    assert len(turns) > 5
    assert set(turns % 13) == {0}


def test_fleeing_never_comes_closer():
    state, gaps = start("mover > Fleeing stype=avatar", "", "A.m"), []
    for _ in range(10):
        after(state, ".")
        gaps.append(np.abs(where(state, "mover")[0]).sum())
    assert gaps == list(range(3, 13))


def test_shooting_takes_a_turn_ammunition_and_room_for_a_singleton():
    sprites = (
        "gem > Resource value=5; bolt > Missile singleton=True; avatar > ShootAvatar stype=bolt ammo=gem"
    )
    state = start(sprites, "gem avatar > collectResource", "A.../g...")
    assert (after(state, "!d").position, where(state, "bolt")) == ((0, 0), [])
    assert after(state, "d").inventory == {"gem": 2}
    assert (after(state, "r!!").inventory, where(state, "bolt")) == ({"gem": 1}, [(2, 1)])


def test_spawners_and_portals_draw_at_the_stated_rates():
    state = start("bit > Immovable; hole > SpawnPoint stype=bit prob=0.3 cooldown=2", "", "Ah")
    after(state, "." * 1000)
    assert len(where(state, "bit")) == pytest.approx(150, abs=30)
    state = start("out > Immovable; in > Portal stype=out", "avatar in > teleportToExit", "Aioo")
    landings = [after(state.copy(seed), "r").position[0] for seed in range(400)]
    assert (set(landings), np.mean(landings)) == ({2, 3}, pytest.approx(2.5, abs=0.08))


@pytest.mark.parametrize(
    ("endings", "outcome", "tick"),
    [
        ("SpriteCounter stype=thing limit=1 win=True; SpriteCounter stype=thing limit=1", "win", 1),
        ("MultiSpriteCounter stype1=thing stype2=avatar limit=1", "loss", 2),
        ("SpriteCounterMore stype=thing limit=1 win=True", "win", 1),
        ("MultiSpriteCounterSubTypes stype1=thing limit=1 subTypesNum=1 win=True", "win", 1),
        (
            "MultiSpriteCounterSubTypes stype1=thing limit=1 subTypesNum=2 win=True; Timeout limit=3",
            "loss",
            4,
        ),
        ("Timeout limit=5 win=True", "win", 6),
        ("", "loss", 2001),
    ],
)
def test_an_ending(endings, outcome, tick):
    state = start("thing > Immovable", "thing avatar > killSprite", "Att", endings)
    while state.observation.outcome == "running":
        state.advance("RIGHT")
    assert (state.observation.outcome, state.observation.tick) == (outcome, tick)
    with pytest.raises(InputError, match="over"):
        state.advance("NIL")


def test_copies_are_independent_and_seeds_decide():
    state = Game(VAULT).load_level(SAMPLES / "vault_lvl0.txt").start(3)
    first = summary(state.observation)
    runs = [summary(after(state.copy(seed), "u" * 9)) for seed in (None, 3, 4, 5, 6)]
    assert summary(state.observation) == first
    assert runs[0] == runs[1]
    assert len(set(map(repr, runs))) > 1


def test_recorded_play_reads_back_the_same(tmp_path):
    played = play(Game.load(SAMPLES / "meteors.txt").load_level(SAMPLES / "meteors_lvl0.txt"), "random", 2)
    played.to_trace().save(tmp_path / "play.jsonl.gz")
    states = [state for episode in played.episodes for state in episode.states]
    for step, state in zip(Trace.load(tmp_path / "play.jsonl.gz"), states, strict=True):
        assert summary(step.observation) == summary(state)
        assert np.array_equal(step.observation.sprites, state.sprites)
    assert KnowledgeBase.from_traces(tmp_path / "play.jsonl.gz").objects.spawners("battery") == ["drone"]


@pytest.mark.parametrize(
    "name",
    [
        "sokoban",
        "chipschallenge",
        "zelda",
        "boulderdash",
        "firecaster",
        "portals",
        "jaws",
        "aliens",
        "frogs",
        "butterflies",
    ],
)
def test_gvgai_replays(shared_data, name):
    """Whole episodes where chance has no part; elsewhere, while one of a few seeds gives the same draws."""
    game = Game.load(shared_data / "gvgai" / "games" / f"{name}.txt")
    levels = [
        game.load_level(shared_data / "gvgai" / "games" / f"{name}_lvl{number}.txt") for number in range(5)
    ]
    trace = Trace.load(shared_data / "gvgai" / "traces" / f"{name}.jsonl.gz").select(
        episodes=range(0, 600, 17)
    )
    assert (game.legend.names, game.legend.actions) == (trace.legend.names, trace.legend.actions)
    certain, followed, state = name in ("sokoban", "chipschallenge"), 0, None
    for _, level, seen, action, result in trace:
        if seen.tick == 0:
            state = levels[level].start()
            assert summary(state.observation) == summary(seen)
        if state and result:
            tries = (state.copy(seed) for seed in range(1 if certain else 10))
            state = next(
                (tried for tried in tries if summary(tried.advance(action)) == summary(result)), None
            )
            assert state or not certain
            followed += state is not None
    assert followed > 10


def test_all_of_gvgais_further_games_load_and_agree_where_there_is_no_chance(shared_data):
    folder, actions = shared_data / "gvgai" / "more", dict(zip("LRUDNS", MOVES.values(), strict=True))
    with gzip.open(folder / "replays.jsonl.gz") as lines:
        replays = [json.loads(line) for line in lines]
    assert len({replay["game"] for replay in replays}) == 37
    for replay in replays:
        game = Game.load(folder / f"{replay['game']}.txt")
        state = game.load_level(folder / f"{replay['game']}_lvl{replay['level']}.txt").start()
        ticks = replay["runs"][0][: None if len(replay["runs"]) == 1 else 1]
        for tick, (score, outcome, health, held, changed) in enumerate(ticks):
            seen = state.advance(actions[replay["actions"][tick - 1]]) if tick else state.observation
            assert (seen.score, seen.outcome) == (score, ("loss", "win", "running")[outcome])
            assert seen.held == holding(health, held)
            for name, figures in changed.items():
                some = seen.sprites[seen.kinds == game.legend.position(name)]
                if not game.sprites[name].given["hidden"]:
                    assert [len(some), some["x"].sum(), some["y"].sum()] == figures, (game.name, tick, name)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("RandomNPC", "Walker", "line 9: the sprite class Walker is not supported"),
        (
            "avatar lava guard > killSprite",
            "avatar lava > wallBounce",
            "line 26: the effect wallBounce",
        ),
        ("SpriteCounter stype=exit", "StopCounter stype=exit", "line 29: the ending StopCounter"),
        ("cooldown=3", "cooldwn=3", "line 9: the parameter cooldwn=3"),
        ("cooldown=3", "physicstype=CONT", "line 9: the parameter physicstype=CONT"),
        ("cooldown=3", "cooldown=__import__('os')", "line 9: cooldown must be a whole number"),
        ("square_size=40", "no_players=2", "line 2: the parameter no_players=2"),
        ("guard wall door", "guard wal door", "line 25: unknown sprite 'wal'"),
        ("resource=gem limit=2", "limit=2", "line 27: killIfOtherHasMore needs resource"),
        ("guard > killSprite", "guard > addTimer ftype=killSprite", "line 26: a timer has no sprite"),
        ("guard > killSprite", "guard > addHealthPoints value=0.5", "line 26: value must be a whole number"),
        ("guard > killSprite", "guard > transformToRandomChild stype=gem", "line 26: gem has no subtypes"),
        ("square_size=40", "obs=wall,wal", "line 2: unknown sprite 'wal'"),
        ("key avatar  >", "key EOS >", "line 21: collectResource needs a sprite"),
    ],
)
def test_what_is_not_supported_is_refused_by_name_and_line(old, new, message):
    with pytest.raises(InputError, match=message):
        Game(VAULT.replace(old, new))


@pytest.mark.parametrize(
    ("layout", "message"),
    [
        ("wAw\nw?w", "line 2: '\\?' is not in"),
        ("www", "has 0"),
        ("\n", "empty"),
        ("A" + "w" * 300, "200 cells"),
    ],
)
def test_a_bad_level_is_refused(layout, message):
    with pytest.raises(InputError, match=message):
        Game(VAULT).level(layout)


@pytest.mark.parametrize(("points", "outcome"), [("2,-1", "win"), ("0,5", "loss")])
def test_parameters_for_two_players_count_for_the_first(points, outcome):
    rule = f"gem avatar > killSprite scoreChange={points} counter=1 applyScore=True"
    state = start("gem > Passive jump_strength=2", rule, "Ag", "SpriteCounter stype=gem count_score=True")
    assert state.advance("RIGHT").outcome == outcome


def test_files_as_people_save_them(write):
    messy = "\ufeff" + VAULT.replace("    ", "\t").replace("=", " = ").replace(
        "killSprite", "KILLSPRITE"
    ).replace("\n", "  \r\n\r\n")
    layout = (SAMPLES / "vault_lvl0.txt").read_text()
    level = Game.load(write(messy, "vault.txt")).load_level(
        write("\r\n" + layout.replace("\n", " \r\n") + "  \r\n", "level.txt")
    )
    assert summary(after(level.start(), "drrrr")) == summary(
        after(Game(VAULT).level(layout).start(), "drrrr")
    )


WORDS = [*CLASSES, *EFFECTS, "EOS", "TIME", "avatar", "gem", "wall", ">", "#", "=", "\n"]
WORDS += ["stype=gem", "stype=guard", "speed=9", "limit=-1", "resource=wall", "ftype=killAll", "stypeTo=gem"]


@given(
    st.lists(
        st.tuples(st.integers(0, 500), st.sampled_from(WORDS) | st.text(max_size=4)), min_size=1, max_size=3
    )
)
def test_a_damaged_game_plays_or_gets_our_error(edits):
    words = VAULT.replace("  ", "\t\t").split(" ")
    for place, word in edits:
        words[place % len(words)] = word
    try:
        state = Game(" ".join(words)).load_level(SAMPLES / "vault_lvl0.txt").start()
    except InputError as error:
        assert "game" in str(error) or "vault_lvl0" in str(error)
    else:
        for move in "rd!r.":
            assert state.observation.outcome != "running" or state.advance(MOVES[move]).tick > 0
