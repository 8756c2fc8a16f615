from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from battlebayes import InputError
from learning.yolo import Game, KnowledgeBase, Trace, play
from learning.yolo.observation import SEEN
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
    text = "BasicGame square_size=20\n" + "".join(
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
        ("RandomNPC cons=3", "", 3, [(2, 0)]),
    ],
)
def test_a_class(sprite, rule, ticks, places):
    state = start(f"mover > {sprite}", rule, "..m../...../...../..A..")
    after(state, "." * ticks)
    assert where(state, "mover") == places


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


def test_files_as_people_save_them(write):
    messy = "\ufeff" + VAULT.replace("    ", "\t").replace("=", " = ").replace(
        "killSprite", "KILLSPRITE"
    ).replace("\n", "  \r\n\r\n")
    layout = (SAMPLES / "vault_lvl0.txt").read_text()
    level = Game.load(write(messy, "vault.txt")).load_level(
        write("\r\n" + layout.replace("\n", " \r\n").replace(" \r", "\r", 1), "level.txt")
    )
    assert summary(after(level.start(), "drrrr")) == summary(
        after(Game(VAULT).level(layout).start(), "drrrr")
    )


WORDS = [*CLASSES, *EFFECTS, "EOS", "TIME", "avatar", "gem", "wall", ">", "#", "=", "\n"]
WORDS += ["stype=gem", "stype=guard", "speed=9", "limit=-1", "resource=wall"]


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
