import kuhn
import pytest
from dice import Dice, Fatal

from battlebayes import Rules, run_tournament
from battlebayes.arena import round_robin

distributed = pytest.importorskip("distributed")
RULES = Rules(rows=5, cols=5, ships={"ferry": 3, "tug": 2})
SABOTEUR = """
import os, pathlib

class Bot:
    def start(self, game):
        self.game = game
        if (order := pathlib.Path(__file__).with_name("kill the worker")).exists():
            order.unlink()
            os.kill(os.getppid(), 9)

    def shoot(self):
        return self.game.unshot[0]
"""
LOCAL = {"n_workers": 1, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}


def test_a_cluster_that_loses_workers(tmp_path, write):
    """One test, since a cluster is slow to start. The worker's nanny replaces it."""

    def games(players, out, **settings):
        run = run_tournament(players, 30, seed=1, report=False, out=tmp_path / out, **settings)
        return [(run.path / name).read_bytes() for name in ("games.jsonl", "standings.csv")]

    players, poker = ["hunt+evasive", "parity", f"{write(SABOTEUR, 'bot.py')}:Bot"], f"{kuhn.__file__}:Kuhn"
    local = games(players, "local", rules=RULES, jobs=1), games("nash,rock", "poker", rules=poker, jobs=1)
    order = write("", "kill the worker")
    with distributed.LocalCluster(processes=True, **LOCAL) as cluster:
        address = cluster.scheduler_address
        assert games(players, "far", rules=RULES, scheduler=address) == local[0]
        assert not order.exists()
        assert games("nash,rock", "far poker", rules=poker, scheduler=address) == local[1]

        cluster.scheduler.allowed_failures = 0
        with pytest.raises(ChildProcessError, match="killed its worker") as stop:
            round_robin(Fatal(), ["2", "3"], 2, tmp_path / "fatal", scheduler=address)
        assert "--resume" in stop.value.__notes__[0]


def test_a_cluster_with_no_worker_left_says_so(tmp_path, monkeypatch):
    monkeypatch.setattr("battlebayes.arena.cluster.DESERTED_SECONDS", 1)
    with distributed.LocalCluster(processes=False, protocol="tcp://", **LOCAL) as cluster:

        def leave(done, total):
            if done == 100:
                cluster.scale(0)

        with pytest.raises(ChildProcessError, match="no worker") as stop:
            round_robin(
                Dice(), ["2", "3"], 10**6, tmp_path, scheduler=cluster.scheduler_address, progress=leave
            )
    assert "--resume" in stop.value.__notes__[0]
    assert (tmp_path / "games.jsonl").read_text().count("\n") >= 100
