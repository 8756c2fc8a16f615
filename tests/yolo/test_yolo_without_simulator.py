from pathlib import Path

import pandas as pd
import pytest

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


def test_no_agent_gets_a_simulator():
    with pytest.raises(InputError, match="needs the simulator"):
        play(sample("vault"), "mcts", simulator=False)


def test_the_command_keeps_the_knowledge_over_its_episodes(command):
    command(f"yolo {SAMPLES / 'quarry.txt'} 0 --no-simulator --episodes 3 --seed 0 --csv games.csv")
    assert pd.read_csv("games.csv").outcome.tolist()[1:] == ["win", "win"]
