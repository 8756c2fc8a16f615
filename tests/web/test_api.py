import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from dice import Dice

from battlebayes import FleetBelief, FleetPrior, Rules, run_tournament
from battlebayes.arena import round_robin
from battlebayes.web.guard import Guard
from battlebayes.web.server import make_app

SMALL = {"rows": 4, "cols": 4, "ships": [3, 2]}


def step(client, game, name, *arguments):
    return client.post(f"/api/{game}", json={"step": name, "arguments": arguments})


def test_a_typed_game_survives_a_restart_and_is_the_file_that_belief_reads(client, command):
    assert (
        client.post("/api/advice", json={"rules": "classic", "opponent": "Anna", "prior": "human"}).json["id"]
        == "Anna/1"
    )
    before = step(client, "advice/Anna/1", "record", "E5", "hit").json
    assert make_app().test_client().get("/api/advice/Anna/1").json == before
    expected = FleetBelief("classic", FleetPrior.load("human")).observe("E5", "hit")
    assert before["probabilities"] == pytest.approx(expected.probabilities(), abs=1e-4)
    command("advise games/Anna/1.csv", "A1 miss")
    assert len(client.get("/api/advice/Anna/1").json["moves"]) == 2


def test_the_hidden_fleet_and_the_seed_stay_on_the_server(client):
    client.post("/api/play", json={"rules": SMALL})
    answers = [step(client, "play/1", "place_rest"), step(client, "play/1", "begin")]
    for cell in Rules(**SMALL).cell_names:
        if answers[-1].json["phase"] == "playing":
            assert client.get("/api/review/1").status_code == 400
            answers.append(step(client, "play/1", "fire", cell))
    seed = json.loads(Path("games/1/run.json").read_text())["seed"]
    assert not any(str(seed) in answer.text for answer in answers)
    for view in (answer.json for answer in answers[:-1]):
        assert (view["hidden_fleet"], "s" in view["marks"]) == (None, False)
    assert answers[-1].json["hidden_fleet"]
    assert client.get("/api/review/1").json["game"]["replay"]["reviews"]


def test_lists_and_standings_do_not_wait_for_the_solver(client):
    run_tournament("random,random", 2, rules=Rules(**SMALL), jobs=1, report=False)
    with ThreadPoolExecutor() as pool, client.application.extensions["engine"].turn():
        for path in ("api/setup", "api/runs", "api/runs/1", "api/runs/1/games", "runs/1/tables"):
            assert pool.submit(client.get, f"/{path}").result(timeout=60).status_code == 200


def test_other_files_in_a_friends_folder_stop_no_game(client):
    asked = {"rules": SMALL, "opponent": "Anna"}
    client.post("/api/advice", json=asked)
    step(client, "advice/Anna/1", "record", "A1", "hit")
    Path("games/Anna/notes.csv").write_text("date,place\nMonday,pub\n")
    Path("games/Anna/photo.csv").write_bytes(b"\xff\xd8")
    round_robin(Dice(), ["2", "3"], 2, "games/Anna/dice", jobs=1)
    assert client.post("/api/advice", json=asked).json["id"] == "Anna/2"
    friend = client.get("/api/friends/Anna").json
    assert (len(friend["games"]), len(friend["habits"])) == (2, 1)


@pytest.mark.parametrize(
    ("path", "body", "status"),
    [
        ("advice", {"rules": "../rules.toml"}, 400),
        ("advice", {"rules": "classic", "prior": "prior.json"}, 400),
        ("advice", {"rules": "classic", "opponent": "../elsewhere"}, 400),
        ("advice", {"rules": {"rows": 0}}, 400),
        ("advice", [], 400),
        ("advice/../../1", {"step": "undo"}, 404),
        ("advice/1", {"step": "save"}, 400),
        ("advice/1", {"step": "record"}, 400),
        ("advice/1", {"step": "record", "arguments": [1, 2]}, 400),
        ("advice/1", {"step": "record", "arguments": ["A1", "hit", "", "x"]}, 400),
    ],
)
def test_a_bad_request_is_explained_and_writes_nothing(client, path, body, status):
    client.post("/api/advice", json={"rules": SMALL})
    files = {file: file.read_bytes() for file in Path().rglob("*.*")}
    answer = client.post(f"/api/{path}", json=body)
    assert (answer.status_code, list(answer.json)) == (status, ["error"])
    assert {file: file.read_bytes() for file in Path().rglob("*.*")} == files


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "example.org"},
        {"Origin": "http://example.org"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
    ],
)
def test_other_sites_are_refused(client, headers):
    assert client.get("/api/setup", headers=headers).status_code == 403


def test_beyond_this_machine_every_request_needs_the_token(client):
    client = make_app(guard=Guard("0.0.0.0", "secret")).test_client()
    assert client.get("/").status_code == client.get("/api/setup?token=wrong").status_code == 403
    assert client.get("/api/status", headers={"Authorization": "Bearer secret"}).status_code == 200
    assert client.get("/?token=secret", headers={"Host": "example.org"}).status_code == 403
    assert client.get("/?token=secret").status_code == client.get("/api/setup").status_code == 200


def test_the_command_serves_this_machine(tmp_path):
    line = [sys.executable, "-um", "battlebayes", "serve", "--port", "0", "--no-browser"]
    with subprocess.Popen(line, cwd=tmp_path, stdout=subprocess.PIPE, text=True) as server:
        try:
            address = urlsplit(server.stdout.readline().split()[1])
            assert address.hostname == "127.0.0.1"
            (connection := HTTPConnection(address.netloc)).request("GET", "/api/status")
            assert "compiling" in json.load(connection.getresponse())
        finally:
            server.kill()
