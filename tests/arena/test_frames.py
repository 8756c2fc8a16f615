"""Reading a run: its frames, one game, and a run that is still being played."""

import pickle
import tracemalloc
from dataclasses import replace

import pytest
from dice import Dice

from battlebayes import Fleet, InputError, Rules, load_run, run_tournament
from battlebayes.arena import frames, round_robin

RULES = Rules(rows=4, cols=5, ships={"ferry": 3, "tug boat": 2})


@pytest.mark.parametrize("rules", [RULES, replace(RULES, points={})])
def test_the_frames_hold_what_was_saved_and_a_long_one_the_same(tmp_path, monkeypatch, rules):
    run = run_tournament("random,random,random", 3, rules=rules, out=tmp_path, jobs=1, report=False)
    record = run.record(2, 1)
    hider = "" if rules.points else record["players"][1]
    ships = run.fleets[run.fleets.player == hider].query("match == 2 and game == 1")
    fleet = Fleet.from_dict(rules, dict(zip(ships.ship, ships.cell + " " + ships.direction, strict=True)))
    assert fleet.to_dict() == (record["fleet"] if rules.points else record["fleets"][1])
    assert run.moves.equals(run.moves.sort_values(["match", "game", "turn"], kind="stable"))

    monkeypatch.setattr(frames, "COMPACT_ROWS", 10)
    monkeypatch.setattr(frames, "GAMES_AT_ONCE", 2)
    compact = load_run(tmp_path).moves
    assert compact.cell.dtype == "category"
    assert compact.astype(run.moves.dtypes).equals(run.moves)


def test_a_long_frame_of_moves_takes_few_bytes_a_row(monkeypatch):
    monkeypatch.setattr(frames, "COMPACT_ROWS", 10)
    monkeypatch.setattr(frames, "GAMES_AT_ONCE", 20)
    moves = [[f"A{number} miss" for number in range(95)]] * 2
    records = (("", {"match": 0, "game": game, "players": "ab", "moves": moves}) for game in range(1000))
    tracemalloc.start()
    rows = len(frames.moves_frame(records, "ab", dict.fromkeys(("cell", "result", "ship"), "text")))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 35 * rows == 35 * 190_000


def test_a_run_is_read_while_it_is_played(tmp_path):
    whole = round_robin(Dice(), ["grower", "3", "4"], 25, tmp_path, jobs=1)
    records, file = [record for _, record in whole.records()], tmp_path / "games.jsonl"
    saved = file.read_bytes()
    file.write_bytes(b"")
    run = load_run(tmp_path)
    for size in (100, 1000, 1001, 4000, len(saved)):
        file.write_bytes(saved[:size])
        assert run.refresh()
        assert not run.refresh()
        count = saved[:size].count(b"\n")
        assert len(run.games) == run.standings.games.sum() / 2 == count
        assert all(run.record(own["match"], own["game"]) == own for own in reversed(records[:count]))
        if count < len(records):
            with pytest.raises(InputError, match="not been played"):
                run.record(records[count]["match"], records[count]["game"])
    assert run.standings.equals(whole.standings)
    round_robin(Dice(), ["grower", "3", "4", "5"], 25, tmp_path, extend=True, jobs=1)
    assert run.refresh()
    assert "5" in run.record(5, 24)["players"]
    assert len(pickle.loads(pickle.dumps(run)).standings) == 4
