from pathlib import Path

import pandas as pd
import pytest
from small_games import game

from battlebayes import InputError
from learning.yolo import Game, KnowledgeBase, play

SAMPLES = Path(__file__).parents[2] / "data" / "yolo"


def sample(name):
    return Game.load(SAMPLES / f"{name}.txt").load_level(SAMPLES / f"{name}_lvl0.txt")


@pytest.mark.parametrize("name", ["quarry", "vault"])
def test_it_wins_from_its_real_steps_alone(name):
    level = sample(name)
    known = KnowledgeBase(level.legend)
    games = play(level, episodes=4, knowledge=known, simulator=False).to_frame()
    assert "win" in games.outcome.tolist()
    assert known.steps == games.ticks.sum()


def test_an_avatar_that_must_rest_is_not_taken_to_be_blocked():
    level = game(
        "key > Resource; door > Immovable; avatar > MovingAvatar cooldown=3",
        "avatar wall > stepBack; key avatar > collectResource;"
        "door avatar > killIfOtherHasMore resource=key limit=1",
        "SpriteCounter stype=door win=True; Timeout limit=300 win=False",
    ).level("wwwwwww\nwA..d.w\nw.....w\nwk....w\nwwwwwww")
    assert play(level, simulator=False).to_frame().outcome.item() == "win"


def test_no_agent_gets_a_simulator():
    with pytest.raises(InputError, match="needs the simulator"):
        play(sample("vault"), "mcts", simulator=False)


def test_the_command_keeps_the_knowledge_over_its_episodes(command):
    command(f"yolo {SAMPLES / 'quarry.txt'} 0 --no-simulator --episodes 3 --seed 0 --csv games.csv")
    assert pd.read_csv("games.csv").outcome.tolist()[1:] == ["win", "win"]
