"""The arena: its own cost, how it scales, resuming after kills, and greedy inside OpenSpiel.

Names after the scale choose among the parts, as in `python benchmarks/arena.py 1 speed two_cores`.
"""

import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from common import scaled, show

from battlebayes import Rules, run_tournament
from battlebayes.belief.intervals import mean_interval, rate_interval
from battlebayes.contests.games import Battleship

REPEATS, KILLS = 5, 20
SCALING = """
import json, resource, sys, time
from battlebayes import load_run, run_tournament
run_tournament("random,random", 2, jobs=1, out=sys.argv[2] + "-warm")
start = time.process_time()
run_tournament(["random"] * 30, int(sys.argv[1]), jobs=1, out=sys.argv[2], report=False)
played, memory = time.process_time(), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
load_run(sys.argv[2]).standings
print(json.dumps([played - start, memory, time.process_time() - played]))
"""
READING = """
import json, resource, sys, time
from battlebayes import load_run
run, times = load_run(sys.argv[1]), [time.process_time()]
for read in (lambda: run.record(434, run.games_a_match - 1), lambda: run.record(7, 1), lambda: run.moves):
    read()
    times.append(time.process_time())
first, next, moves = (after - before for before, after in zip(times, times[1:]))
memory = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
print(json.dumps([len(run.moves) / 1e6, moves, memory, 1000 * first, 1000 * next]))
"""


def games_a_second(games: int, jobs: int, clock: Callable[[], float] = time.perf_counter) -> float:
    with tempfile.TemporaryDirectory() as folder:
        start = clock()
        run_tournament("random,random", games, jobs=jobs, out=folder, report=False)
        return games / (clock() - start)


def bare_games_a_second(games: int) -> float:
    """The same games with no arena: nothing scheduled, encoded, counted or saved."""
    game = Battleship(Rules.load("classic"))
    players, start = [game.player("random"), game.player("random")], time.process_time()
    for number in range(games):
        game.play(players, np.random.SeedSequence(number))
    return games / (time.process_time() - start)


def speed() -> None:
    games = scaled(10_000)
    games_a_second(100, 1)
    rounds = [
        [bare_games_a_second(games), games_a_second(games, 1, time.process_time)] for _ in range(REPEATS)
    ]
    names, means = ["the games alone, unsaved", "a tournament"], map(mean_interval, np.transpose(rounds))
    rows = [[name, f"{mean:,.0f} ± {margin:.0f}"] for name, (mean, margin) in zip(names, means, strict=True)]
    show(["random against random", "games a second"], rows)


def two_cores() -> None:
    """By the clock on the wall, so on an idle machine."""
    games = scaled(10_000)
    games_a_second(1000, 2)
    ratios = [games_a_second(2 * games, 2) / games_a_second(games, 1) for _ in range(REPEATS)]
    show(["random against random", "speed"], [["two cores over one", mean_interval(ratios)]])


def scaling() -> None:
    """Each step has a process of its own, so that its peak memory is its own."""
    rows = []
    for games in (scaled(23), scaled(230)):
        with tempfile.TemporaryDirectory() as folder:
            playing = measured(SCALING, str(games), f"{folder}/run")
            rows.append([f"{435 * games:,}", *playing, *measured(READING, f"{folder}/run")])
    columns = (
        "games among 30 players, s to play, peak MB, s for the standings, million moves, s for run.moves, "
        "peak MB, ms for the last game, ms for another"
    )
    show(columns.split(", "), rows)


def measured(script: str, *arguments: str) -> list[str]:
    output = subprocess.check_output([sys.executable, "-c", script, *arguments])
    return [f"{value:.1f}" for value in json.loads(output)]


def kills() -> None:
    """Runs are killed and resumed until they finish, and new ones started until there are enough kills."""
    rng, killed, same = np.random.default_rng(0), 0, []
    with tempfile.TemporaryDirectory() as folder:
        whole = Path(folder, "whole")
        play_and_kill(whole, None, 0)
        while killed < scaled(KILLS):
            cut = Path(folder, str(len(same)))
            while play_and_kill(cut, rng.uniform(0, 0.3), signal.SIGKILL if killed % 4 else signal.SIGINT):
                killed += 1
            names = ("games.jsonl", "standings.csv")
            same.append(all((cut / name).read_bytes() == (whole / name).read_bytes() for name in names))
    show(["kills", "runs", "identical to the unbroken run"], [[killed, len(same), sum(same)]])


def play_and_kill(folder: Path, delay: float | None, how: int) -> bool:
    """Kill the tournament `delay` seconds after it has saved something new. Say whether it was unfinished."""
    games = folder / "games.jsonl"
    before = games.stat().st_size if games.exists() else 0
    arguments = "-m battlebayes tournament --players hunt+evasive,parity,random --games 300 --seed 1 --resume"
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL, "start_new_session": True}
    with subprocess.Popen([sys.executable, *arguments.split(), "--out", folder], **quiet) as runner:
        while runner.poll() is None and (not games.exists() or games.stat().st_size <= before):
            time.sleep(0.02)
        if delay is not None and runner.poll() is None:
            time.sleep(delay)
            # Ctrl-C reaches the workers too; kill -9 does not.
            (os.killpg if how == signal.SIGINT else os.kill)(runner.pid, how)
    if runner.returncode == 1:
        raise RuntimeError("the tournament failed")
    return not (folder / "standings.csv").exists()


def in_openspiel() -> None:
    import pyspiel

    from battlebayes import openspiel

    game, games, wins, illegal = openspiel.load_game(), scaled(1000), 0, 0
    ours = openspiel.Bot(game, "greedy")
    for number in range(games):
        seat, state = number % 2, game.new_initial_state()
        theirs = pyspiel.make_uniform_random_bot(1 - seat, number)
        while not state.is_terminal():
            action = (ours if state.current_player() == seat else theirs).step(state)
            illegal += action not in state.legal_actions()
            state.apply_action(action)
        wins += state.returns()[seat] > 0
    low, high = rate_interval(wins, games)
    won = f"{wins / games:.1%} ({low:.1%} to {high:.1%})"
    row = f"{games:,} games against its random bot", won, illegal
    show(["greedy in OpenSpiel", "won", "illegal moves"], [row])


if __name__ == "__main__":
    for part in (speed, two_cores, scaling, kills, in_openspiel):
        if part.__name__ in (sys.argv[2:] or [part.__name__]):
            part()
