from itertools import islice
from pathlib import Path

import pandas as pd
import pytest
from PIL import Image
from small_games import game

from battlebayes import InputError
from battlebayes.cli import main
from learning.yolo import Budget, Game, KnowledgeBase, MctsAgent, Trace, YoloAgent, play
from learning.yolo.agent.guide import Guide
from learning.yolo.agent.moves import unstacked
from learning.yolo.agent.planner import Planner
from learning.yolo.agent.simulator import Simulator

SAMPLES = Path(__file__).parents[2] / "data" / "yolo"
QUARRY = Game.load(SAMPLES / "quarry.txt")


def sample(name):
    return Game.load(SAMPLES / f"{name}.txt").load_level(SAMPLES / f"{name}_lvl0.txt")


class Sealed:
    """All that an agent may use of a state."""

    advances = 0

    def __init__(self, state):
        self.copy = lambda seed=None: Sealed(state.copy(seed))
        self.__state = state

    @property
    def observation(self):
        return self.__state.observation

    def advance(self, action):
        Sealed.advances += 1
        return self.__state.advance(action)


def run(agent, level, ticks=2001):
    """The last observation, and the most advances in a tick."""
    state, most = level.start(1), 0
    while state.observation.outcome == "running" and state.observation.tick < ticks:
        Sealed.advances = 0
        state.advance(agent.act(Sealed(state.copy(99))))
        most = max(most, Sealed.advances)
    return state.observation, most


def test_a_puzzle_is_planned_and_its_points_come_before_the_win():
    level = sample("quarry")
    agent = YoloAgent(level.legend)
    end, most = run(agent, level)
    assert (end.outcome, end.score) == ("win", 7)
    assert most <= 400
    assert "pit" in agent.knowledge.objects.pushable()["stone"]


def test_rehearsals_leave_a_small_budget_room_to_search():
    level = QUARRY.level("wwwwwww\nwA....w\nw..wwfw\nwwwwwww")
    assert play(level, budget=Budget(30), ticks=100).to_frame().outcome.item() == "win"


def test_a_search_that_is_running_out_of_time_settles_for_points():
    rules = Game((SAMPLES / "quarry.txt").read_text().replace("limit=500", "limit=40"))
    level = rules.level("wwwwwwwwwwww\nwA.......wfw\nw.s.s.s..www\nw..s.s...www\nw..c.....www\nwwwwwwwwwwww")
    assert run(YoloAgent(level.legend, Budget(100)), level)[0].score == 1


def test_in_a_game_of_chance_it_finds_key_and_door():
    level = sample("vault")
    end, most = run(YoloAgent(level.legend, Budget(200), seed=1), level)
    assert (end.outcome, most) == ("win", 200)


@pytest.mark.parametrize("learns", [True, False])
@pytest.mark.parametrize("mover", ["Missile orientation=RIGHT", "RandomNPC"])
def test_a_puzzle_is_not_spoiled_because_something_moves(mover, learns):
    """The box scores in the near pit, but only in the far one does it clear the way."""
    level = game(
        f"box > Passive; pit > Immovable; exit > Door; fly > {mover}",
        "avatar wall pit > stepBack; box avatar > bounceForward; box wall > undoAll; fly wall > stepBack;"
        "fly wall > reverseDirection; box pit > killBoth scoreChange=1; exit avatar > killSprite",
        "SpriteCounter stype=exit win=True; Timeout limit=200 win=False",
    ).level("wwwwwwww\nw.....ww\nwAbp..ww\nw....pew\nw.....ww\nwwwwwwww\nwf..wwww\nwwwwwwww")
    assert run(YoloAgent(level.legend, learns=learns), level)[0].outcome == "win"


def test_learning_does_not_keep_the_planner_from_shooting_across_a_gap():
    level = game(
        "pit > Immovable; lamp > Immovable; dart > Missile; avatar > ShootAvatar stype=dart",
        "avatar pit EOS > stepBack; dart EOS > killSprite; lamp dart > killBoth",
        "SpriteCounter stype=lamp win=True",
    ).level("\n".join(f"{'A.'[bool(y)]}..pppp{'.l'[y % 3 == 2]}" for y in range(12)))
    known = KnowledgeBase.from_traces(play(level, "random", 5, ticks=100).to_trace())
    simulator, guide = Simulator(Budget(50_000), seed=0), Guide(known.model)
    planner = Planner(simulator, lambda: guide, level.start(), lambda: 0)
    simulator.start_tick()
    list(islice(planner.run(), 5))
    assert planner.won


def test_an_avatar_that_cannot_stop_plans_on_the_move():
    level = game(
        "gem > Passive; trail > Immovable; avatar > OngoingTurningAvatar spawnBehind=trail",
        "avatar trail EOS > killSprite; gem avatar > killSprite scoreChange=1",
        "SpriteCounter stype=avatar win=False; SpriteCounter stype=gem win=True",
    ).level("g.......g..\n...........\n..g...A....\n.........g.\ng....g.....")
    end, most = run(YoloAgent(level.legend), level)
    assert end.outcome == "win"
    assert most <= 400


def test_time_that_is_overrun_is_paid_back(monkeypatch):
    now = [0.0]
    monkeypatch.setattr("time.thread_time", lambda: now[0])
    simulator = Simulator(Budget(milliseconds=40), seed=0)
    for tick in range(20):
        simulator.start_tick()
        now[0] += 0.3 * (tick == 0)
        while simulator.has_budget():
            now[0] += 0.001
        simulator.end_tick()
    assert 0.7 < now[0] <= 20 * 0.04


def test_a_pile_of_copies_counts_as_one_sprite():
    level = game("blob > Immovable", "blob TIME > cloneSprite timer=1 repeating=True", "").level("Abb")
    state = level.start()
    for _ in range(10):
        state.advance("NIL")
    assert len(state.observation.sprites) > 1000
    assert unstacked(state.observation).to_frame().x.tolist() == [0, 1, 2]


def test_it_crosses_on_rafts_and_goes_through_a_portal():
    level = sample("ferry")
    known = KnowledgeBase(level.legend)
    assert play(level, knowledge=known, budget=Budget(150)).to_frame().outcome.item() == "win"
    assert known.objects.portals() == {"warp": "landing"}


@pytest.mark.parametrize(
    ("danger", "fence", "score"),
    [("", ".", 7), ("avatar bird > killSprite", "w", 7), ("avatar bird > killSprite", ".", 5)],
)
def test_a_known_win_waits_for_points_only_while_that_is_safe(danger, fence, score):
    rules = Game(f"""BasicGame
      SpriteSet
        flag > Door
        coin > Immovable
        bird > RandomNPC
      LevelMapping
        . >
        f > flag
        c > coin
        b > bird
      InteractionSet
        avatar wall > stepBack
        bird wall > stepBack
        coin avatar > killSprite scoreChange=1
        flag avatar > killSprite scoreChange=5
        {danger}
      TerminationSet
        SpriteCounter stype=flag win=True
        SpriteCounter stype=avatar win=False""")
    known = KnowledgeBase.from_traces(
        play(rules.level("wwwww\nwfAcw\nwcb.w\nwwwww"), "random", 30).to_trace()
    )
    level = rules.level(f"wwwwwwwwwwwwwww\nwfA...c.c.{fence}b..w\nwwwwwwwwwwwwwww")
    end = play(level, knowledge=known, budget=Budget(100)).episodes[0].states[-1]
    assert (end.outcome, end.score) == ("win", score)


def test_plain_mcts_takes_a_near_win_within_its_budget():
    level = QUARRY.level("wwwwwww\nwoA..fw\nwwwwwww")
    end, most = run(MctsAgent(level.legend), level)
    assert (end.outcome, most) == ("win", 400)


def test_a_budget_of_advances_is_reproducible_and_one_of_time_is_used():
    level = sample("vault")
    first, second = (play(level, budget=Budget(40), seed=5).episodes[0].actions for _ in range(2))
    assert first == second
    assert run(MctsAgent(level.legend, Budget(milliseconds=5)), level, ticks=2)[1] > 0


def test_with_learning_off_nothing_is_learned():
    level = sample("vault")
    agent = YoloAgent(level.legend, Budget(30), learns=False)
    run(agent, level, ticks=10)
    assert agent.knowledge.steps == 0 < agent.simulator.advances


def test_mistakes_are_named():
    level = sample("vault")
    with pytest.raises(InputError, match="holds one game"):
        play(level, knowledge=KnowledgeBase(QUARRY.legend))
    with pytest.raises(InputError, match="unknown agent"):
        play(level, "best")
    with pytest.raises(InputError, match="milliseconds"):
        Budget(milliseconds=float("nan"))


def test_the_command(tmp_path, capsys):
    files = {"--csv": "games.csv", "--trace": "play.jsonl", "--gif": "play.gif", "--out": "known.json"}
    options = [part for option, name in files.items() for part in (option, str(tmp_path / name))]
    with pytest.raises(SystemExit) as stop:
        main(["yolo", str(SAMPLES / "quarry.txt"), "0", "--episodes", "2", "--seed", "0", *options])
    assert not stop.value.code
    assert "Won 2 of 2" in capsys.readouterr().out
    table = pd.read_csv(tmp_path / "games.csv")
    assert list(table) == ["episode", "outcome", "score", "ticks"]
    assert KnowledgeBase.from_traces(tmp_path / "play.jsonl").steps == table.ticks.sum()
    assert KnowledgeBase.load(tmp_path / "known.json").steps > table.ticks.sum()
    with Image.open(tmp_path / "play.gif") as gif:
        assert gif.n_frames == table.ticks[0] + 1


def test_the_command_draws_a_fresh_seed_and_replaces_only_its_own_files(command, tmp_path):
    line, trace = f"yolo {SAMPLES / 'vault.txt'} 0 --agent random", tmp_path / "play.jsonl"
    seeds = []
    for _ in range(2):
        said = command(f"{line} --trace {trace} --csv {tmp_path / 'games.csv'}")
        seeds.append(Trace.load(trace).seed)
        assert str(seeds[-1]) in said
    assert seeds[0] != seeds[1]
    recorded = trace.read_text()
    command(f"{line} --trace {trace} --seed {seeds[-1]}")
    assert trace.read_text() == recorded
    trace.write_text("notes")
    assert "--force" in command(f"{line} --trace {trace}", status=1)
    command(f"{line} --trace {trace} --force")
