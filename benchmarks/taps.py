"""How long the server takes to answer a tap, from the request to the JSON, saving included."""

import tempfile
import time

import numpy as np
from common import scaled, show
from threadpoolctl import threadpool_limits

from battlebayes import Referee, Rules
from battlebayes.players import make_hider
from battlebayes.web.server import make_app

PRESETS = ("classic", "sea8", "sea9", "sea10")


def tap(client, game, times, step, *arguments):
    start = time.process_time()
    answer = client.post(game, json={"step": step, "arguments": arguments})
    times.append(1000 * (time.process_time() - start))
    assert answer.status_code == 200, answer.text
    return answer.json


def advised_game(client, preset, rng, times):
    """The person follows the advice four times in five, so that remembered openings do not flatter it."""
    rules, view = Rules.load(preset), client.post("/api/advice", json={"rules": preset}).json
    referee = Referee(make_hider("uniform", rules).hide(rng))
    while not referee.finished:
        name = view["best"]["cells"][0] if rng.random() < 0.8 else any_open_cell(view, rng)
        move = referee.shoot(rules.cell(name))
        view = tap(client, f"/api/advice/{view['id']}", times, "record", name, move.result, move.ship)


def played_game(client, preset, rng, times):
    game = f"/api/play/{client.post('/api/play', json={'rules': preset}).json['id']}"
    tap(client, game, times, "place_rest")
    view = tap(client, game, times, "begin")
    while view["phase"] == "playing":
        view = tap(client, game, times, "fire", any_open_cell(view, rng))


def any_open_cell(view, rng):
    return str(
        rng.choice(
            [name for name, mark in zip(view["grid"]["cells"], view["marks"], strict=True) if mark == " "]
        )
    )


def rows(folder):
    app, rng = make_app(games=folder), np.random.default_rng(20)
    app.extensions["engine"].warm_up()
    for preset in PRESETS:
        for page, play in (("advice", advised_game), ("play", played_game)):
            times = []
            for _ in range(scaled(6)):
                play(app.test_client(), preset, rng, times)
            yield preset, page, len(times), *(f"{own:.0f}" for own in np.percentile(times, [50, 95, 100]))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as games, threadpool_limits(1):
        show(["rules", "page", "taps", "median ms", "95% within, ms", "slowest ms"], rows(games))
