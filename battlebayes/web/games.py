"""The API of typed games, games against `bayes`, and what they show of each opponent."""

import inspect
from pathlib import Path
from typing import Any

from flask import Blueprint, abort, request

from battlebayes.arena import load_run
from battlebayes.arena.report.writing import Report
from battlebayes.contests.advice import Advice
from battlebayes.contests.challenge import OVER, PLAYING, Challenge, FleetChallenge
from battlebayes.contests.friends import Friend, friends
from battlebayes.contests.replays import grid_of
from battlebayes.game import Rules
from battlebayes.game.rules import PRESETS
from battlebayes.priors import FleetPrior
from battlebayes.support.errors import InputError
from battlebayes.web.engine import Engine
from battlebayes.web.shelf import ADVICE, PEOPLE, PLAY, Shelf

Json = dict[str, Any]
STEPS = {
    ADVICE: ("record", "correct", "undo", "enter"),
    PLAY: ("place", "lift", "place_rest", "begin", "fire", "act", "end_turn", "resign", "next_game"),
}
"""The methods that a request may call."""
GAMES = f"/<any({ADVICE}, {PLAY}):kind>"


def games_api(shelf: Shelf, engine: Engine) -> Blueprint:
    api = Blueprint("games", __name__)

    @api.get("/setup")
    def setup() -> Json:
        people = FleetPrior.load(PEOPLE).model_.rules
        presets = [
            {"name": name, "rules": _settings(rules), "people": rules.hides_like(people)}
            for name, rules in zip(PRESETS, map(Rules.load, PRESETS), strict=True)
        ]
        return {"presets": presets, "friends": friends(shelf.root), "games": shelf.listing()}

    @api.post(GAMES)
    @engine.turn()
    def start(kind: str) -> tuple[Json, int]:
        asked = _asked(rules=str | dict, opponent=str | None, prior=str | None)
        given = asked["rules"]
        rules = Rules.from_line(given) if isinstance(given, str) else Rules.from_dict(given)
        game_id = shelf.start(kind, rules, asked["opponent"], asked["prior"])
        return _view(shelf, shelf.path(kind, game_id)), 201

    @api.get(f"{GAMES}/<path:game_id>")
    @engine.turn()
    def show(kind: str, game_id: str) -> Json:
        return _view(shelf, shelf.path(kind, game_id))

    @api.post(f"{GAMES}/<path:game_id>")
    @engine.turn()
    def take_step(kind: str, game_id: str) -> Json:
        asked, path = _asked(step=str, arguments=list | None), shelf.path(kind, game_id)
        game, arguments = shelf.game(path), asked["arguments"] or []
        if asked["step"] not in STEPS[kind] or not (step := getattr(game, asked["step"], None)):
            raise InputError(f"this game has no step {asked['step']!r}")
        if isinstance(game, Advice) and game.path is None:
            raise InputError(f"saving would lose some of what {path.name} holds; continue it with `advise`")
        try:
            inspect.signature(step).bind(*arguments)
        except TypeError as error:
            raise InputError(f"{asked['step']}: {error}") from None
        if not all(isinstance(own, str) for own in arguments):
            raise InputError("the arguments of a step are texts")
        try:
            step(*arguments)
        except OSError:  # The game in memory may now be ahead of its files.
            shelf.forget(path)
            raise
        shelf.keep(path, game)
        return _view(shelf, path)

    @api.get("/review/<path:game_id>")
    @engine.turn()
    def review(game_id: str) -> Json:
        """Apart from the game, so that its last move does not wait for this."""
        game = shelf.game(path := shelf.path(PLAY, game_id))
        if not isinstance(game, Challenge) or game.phase != OVER:
            raise InputError("the game is not over")
        report = Report(load_run(path))
        return {"game": report.game(0, game.number), "setting": report.replays.setting}

    @api.get("/friends/<name>")
    @engine.turn()
    def friend(name: str) -> Json:
        person = Friend(name, shelf.root)
        if not (games := shelf.listing(person.name)):
            abort(404, f"there are no games with {name}")
        habits = []
        for rules in map(Rules.from_line, dict.fromkeys(game["rules"] for game in games)):
            if prior := person.prior(rules):
                about = {"rules": rules.to_line(), "grid": grid_of(rules), "summary": prior.summary()}
                habits.append(about | {"probabilities": prior.belief().probabilities().round(4).tolist()})
        return {"name": person.name, "games": games, "habits": habits}

    return api


def _asked(**kinds: Any) -> Json:
    """The fields of the request's JSON object, each of its type."""
    if not isinstance(body := request.get_json(), dict):
        raise InputError("the body must be a JSON object")
    if wrong := [name for name, kind in kinds.items() if not isinstance(body.get(name), kind)]:
        raise InputError(f"{wrong[0]} is missing, or of the wrong type")
    return {name: body.get(name) for name in kinds}


def _settings(rules: Rules) -> Json:
    """A browser reorders an object's keys if they are numbers, so the ships come as a list as well."""
    ships = [{"name": name, "length": length} for name, length in rules.ships.items()]
    return rules.to_dict() | {
        "turn": rules.turn,
        "letters": rules.letters,
        "fleet": ships,
        "named": rules.named,
    }


def _view(shelf: Shelf, path: Path) -> Json:
    game = shelf.game(path)
    view = game.view() | {"id": shelf.id_of(path), "opponent": shelf.opponent(path), "file": str(path)}
    view |= {"rules": _settings(game.rules), "rules_name": game.rules.to_line(), "grid": grid_of(game.rules)}
    if not isinstance(game, Challenge):
        return view | {"prior": shelf.choice(path)}
    if game.phase == PLAYING and isinstance(game, FleetChallenge):
        view["opponent_belief"] = game.opponent_belief().probabilities().round(4).tolist()
    return view
