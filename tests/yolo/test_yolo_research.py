"""Agents of one's own, trials over many levels, and the Gymnasium environment."""

from pathlib import Path

import pandas as pd
import pytest

from learning.yolo import Game, Trace, play

DATA = Path(__file__).parents[2] / "data" / "yolo"
CORRIDOR = """BasicGame
    SpriteSet
        goal > Immovable
    LevelMapping
        g > goal
    InteractionSet
        avatar wall > stepBack
        goal avatar > killSprite scoreChange=2
    TerminationSet
        SpriteCounter stype=goal win=True
"""
RIGHT = "class Right:\n def __init__(self, legend, seed): pass\n def act(self, state): return 'RIGHT'\n"


@pytest.fixture
def corridor(write):
    write(RIGHT, "mine.py")
    write("wA gw", "corridor_lvl0.txt")
    write("wg Aw", "corridor_lvl1.txt")
    return write(CORRIDOR, "corridor.txt")


def test_an_agent_from_a_file_is_cut_off_and_its_errors_name_their_line(command, corridor, write):
    command("yolo corridor.txt 1 --agent mine.py:Right --ticks 7 --csv played.csv --trace cut.jsonl")
    assert pd.read_csv("played.csv").values.tolist() == [[0, "unfinished", 0, 7]]
    assert Trace.load("cut.jsonl").seed is not None
    write(RIGHT.replace("'RIGHT'", "1 / 0"), "mine.py")
    assert "mine.py, line 3: ZeroDivisionError" in command("yolo corridor.txt 0 --agent mine.py:Right")
    write("class Right: pass", "mine.py")
    assert "__init__(self, legend, seed)" in command("yolo corridor.txt 0 --agent mine.py:Right")


def test_trials_count_wins_resume_and_refuse_an_edited_agent(command, corridor, write):
    line = "trials . --agents mine.py:Right,random --episodes 2 --ticks 9 --jobs 1 --out run --csv table.csv"
    command(line)
    table, games = pd.read_csv("table.csv"), Path("run/games.jsonl")
    own = table[table.agent == "mine.py:Right"]
    assert own[["game", "episodes", "wins"]].values.tolist() == [["corridor", 4, 2], ["all", 4, 2]]
    assert (own.score.iloc[0], own.low.iloc[0] < 0.5 < own.high.iloc[0]) == (1, True)
    whole = games.read_text()
    games.write_text("".join(whole.splitlines(keepends=True)[:5]))
    command(f"{line} --resume")
    assert games.read_text() == whole
    write(RIGHT.replace("RIGHT", "LEFT"), "mine.py")
    assert command(f"{line} --resume").startswith("Error")


def test_the_environment_passes_check_env_and_pays_the_score(corridor):
    gymnasium = pytest.importorskip("gymnasium")
    from gymnasium.utils.env_checker import check_env

    name = "learning.yolo.environment:battlebayes/VGDL-v0"
    check_env(gymnasium.make(name, game=DATA / "meteors.txt", level=DATA / "meteors_lvl0.txt").unwrapped)
    env = gymnasium.make(name, game=corridor, level=corridor.with_name("corridor_lvl0.txt"))
    env.reset(seed=1)
    legend = env.unwrapped.legend
    steps = [env.step(legend.actions.index("RIGHT")) for _ in range(2)]
    assert [step[1:4] for step in steps] == [(0, False, False), (2, True, False)]
    assert steps[0][0]["grid"][legend.position("avatar")].tolist() == [[0, 0, 1, 0, 0]]


def test_a_cap_does_not_change_the_play_before_it():
    level = Game.load(DATA / "vault.txt").load_level(DATA / "vault_lvl0.txt")
    short, long = (play(level, "random", ticks=ticks, seed=3).episodes[0].actions for ticks in (4, 9))
    assert (len(short), short) == (4, long[:4])
