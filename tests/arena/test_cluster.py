import pytest

from battlebayes import Rules, run_tournament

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


def test_a_cluster_that_loses_a_worker_plays_the_same_games(tmp_path, write):
    """With one worker, joblib would rather play at home. The worker's nanny replaces it."""
    players = ["hunt+evasive", "parity", f"{write(SABOTEUR, 'bot.py')}:Bot"]
    local = run_tournament(players, 30, rules=RULES, seed=1, report=False, out=tmp_path / "local", jobs=1)
    order = write("", "kill the worker")
    with distributed.LocalCluster(
        n_workers=1, threads_per_worker=1, processes=True, host="127.0.0.1", dashboard_address="127.0.0.1:0"
    ) as cluster:
        address = cluster.scheduler_address
        remote = run_tournament(
            players, 30, rules=RULES, seed=1, report=False, out=tmp_path / "far", scheduler=address
        )
    assert not order.exists()
    for name in ("games.jsonl", "standings.csv"):
        assert (remote.path / name).read_bytes() == (local.path / name).read_bytes()
