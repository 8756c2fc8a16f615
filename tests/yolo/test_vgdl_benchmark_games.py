from pathlib import Path

from learning.yolo import Game

GAMES = Path(__file__).parents[2] / "benchmarks" / "games"


def test_every_benchmark_game_loads_and_outlasts_its_first_tick():
    levels = sorted(GAMES.glob("*_lvl0.txt"))
    assert len(levels) == 20
    for level in levels:
        game = Game.load(GAMES / level.name.replace("_lvl0", ""))
        assert not game.load_level(level).start().advance("NIL").facts.outcome, game.source
