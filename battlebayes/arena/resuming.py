"""Whether a run may go on with the settings that are asked for, and what its settings then are."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from battlebayes.arena import store
from battlebayes.arena.bots.spec import edits
from battlebayes.arena.run import Run
from battlebayes.arena.schedule import Schedule
from battlebayes.support.errors import InputError

Settings = dict[str, Any]
_FREE = ("format", "version", "learners", "standings")
"""These do not shape the games."""
_GROWING = ("players", "games", "schedule", "bots", "limits")
_RE_ENTER = "keep that entry as it was and add the new version under another name, or start a new run"


def continued(folder: Path, saved: Settings, asked: Settings, extend: bool) -> Settings:
    """Refuse any change that would alter a saved game, and without `extend` any that adds games."""
    before, now = Schedule.of(saved), Schedule.of(asked)
    for change in _alterations(saved, asked, before, now):
        raise InputError(f"cannot {'extend' if extend else 'resume'} {folder}: it was started with {change}")
    additions = list(_additions(saved, asked, before, now))
    if additions and not extend:
        raise InputError(
            f"cannot resume {folder}: it was started with {additions[0]}; to add to it, use --extend"
        )
    if additions and (folder / store.WAITING).exists():
        raise InputError(f"cannot extend {folder} before it is finished; first go on with --resume")
    if asked["games"] < saved["games"]:
        most = max((match.games for match in Run(folder).tally.matches.values()), default=0)
        if asked["games"] < most:
            raise InputError(f"cannot extend {folder} to {asked['games']} games: a match has {most} already")
    if not extend and len(before.enrolments) == 1 and list(saved["players"]) != list(asked["players"]):
        raise InputError(f"cannot resume {folder}: it was started with other players (their order changed)")
    standings = store.standings_settings(saved)
    standings["anchor"] = asked["standings"]["anchor"] or standings["anchor"]
    standings["details"] = standings["details"] | asked["standings"]["details"]
    if not additions and standings == store.standings_settings(saved):
        return saved
    if now.enrolments[0] != before.enrolments[-1]._replace(by_number=False):
        before = before._replace(enrolments=before.enrolments + now.enrolments)
    # Earlier players keep their places, and so their matches keep their numbers.
    players = saved["players"] | asked["players"]
    return asked | {"players": players, "schedule": before.to_dict(), "standings": standings}


def _alterations(saved: Settings, asked: Settings, before: Schedule, now: Schedule) -> Iterator[str]:
    for key in {**asked, **saved}:
        if key not in (*_FREE, *_GROWING, "rules_file", "prior", "editions"):
            yield from _difference(key, saved.get(key), asked.get(key))
    if saved.get("prior") != asked.get("prior"):
        yield "another prior; name that file again with --prior" if saved.get("prior") else "no prior"
    if "rules_file" in saved and saved["rules_file"] != (file := asked.get("rules_file", {})):
        name = saved["rules_file"]["name"]
        yield f"another version of {name}" if file.get("name") == name else f"--rules {name}"
    if missing := [name for name in saved["players"] if name not in asked["players"]]:
        yield f"other players ({', '.join(missing[:5])} too); name all of those, and any new ones"
    for name, spec in saved["players"].items():
        if asked["players"].get(name, spec) != spec:
            yield f"other players ({name} was {spec}); {_RE_ENTER}"
    parts = {part for spec in saved["players"].values() for part in spec.split("+")}
    for name, edition in asked.get("editions", {}).items():
        if name in parts and saved.get("editions", {}).get(name, 1) != edition:
            yield f"another release's {name}, which played differently; finish it with that release"
    for name, bot in saved.get("bots", {}).items():
        if changed := edits(bot, asked.get("bots", {}).get(name, {})):
            yield f"other bots ({name} changed: {', '.join(changed)}); {_RE_ENTER}"
    if "limits" in saved:
        yield from _difference("limits", saved["limits"], asked.get("limits"))
    yield from _difference("seats", before.seats, now.seats)
    yield from _difference("same_deals", before.same_deals, now.same_deals)
    if now.enrolments[0].matches < before.enrolments[-1].matches:
        yield from _difference("matches", before.enrolments[-1].matches, now.enrolments[0].matches)


def _additions(saved: Settings, asked: Settings, before: Schedule, now: Schedule) -> Iterator[str]:
    if late := [name for name in asked["players"] if name not in saved["players"]]:
        yield f"other players (without {', '.join(late[:5])})"
    yield from _difference("games", saved["games"], asked["games"])
    yield from _difference("matches", before.enrolments[-1].matches, now.enrolments[0].matches)
    yield from _difference("gauntlet", before.enrolments[-1].gauntlet, now.enrolments[0].gauntlet)


def _difference(key: str, before: Any, now: Any) -> Iterator[str]:
    """As text, because the order of ships matters."""
    if json.dumps(before) == json.dumps(now):
        return
    if isinstance(before, dict) and isinstance(now, dict):
        changed = [
            own for own in {**before, **now} if json.dumps(before.get(own)) != json.dumps(now.get(own))
        ]
        yield f"other {key} ({', '.join(changed[:5]) or 'their order'} changed)"
    else:
        yield f"{key} {json.dumps(before)}, not {json.dumps(now)}"
