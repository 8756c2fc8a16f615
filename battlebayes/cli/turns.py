"""What `check`, `fit`, `review` and `play` do for a turn-based game."""

from __future__ import annotations

import math
import shlex
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from battlebayes.cli import output
from battlebayes.support import outputs
from battlebayes.support.errors import InputError, one_of

if TYPE_CHECKING:
    from battlebayes.turns import TurnRun


class Files(NamedTuple):
    """What a command is to write."""

    csv: Path | None
    force: bool
    plot: Path | None
    out: Path = Path()


def is_run(path: Path) -> bool:
    from battlebayes.arena import store

    return (path / store.SETTINGS).is_file() and store.read_settings(path).get("family") == "turns"


def are_rules(rules: str | None) -> bool:
    from battlebayes.arena.user_code import names_class

    return str(rules).casefold().startswith("openspiel:") or names_class(rules)


def check(rules: str, csv: Path | None, force: bool) -> None:
    import pandas as pd

    from battlebayes.turns import check_rules, load_rules
    from battlebayes.turns.definition.checking import RulesReport

    if not are_rules(rules):
        raise InputError("name a bot to check, or a turn-based game with --rules FILE.py:Class")
    outputs.check_outputs(outputs.table(csv, ",".join(RulesReport._fields)), force=force)
    with output.progress("Checking"):
        report = check_rules(load_rules(rules))
    payoffs = ", ".join(f"{own:+.2f}" for own in report.mean_payoffs)
    output.say(f"ok {report.name}: {report.seats} seat{'s' * (report.seats > 1)}")
    output.say(
        f"  {report.games:,} random games took {report.mean_steps:.1f} steps and paid {payoffs} on average."
    )
    output.say(
        f"  Its {report.states:,} states can be listed." if report.states else "  It is too large to list."
    )
    for warning in report.warnings:
        output.say(f"  Warning: {warning}")
    output.save_table(pd.DataFrame([report._asdict() | {"warnings": "\n".join(report.warnings)}]), csv)


def fit(
    folders: Sequence[Path], rules: str | None, player: str | None, as_seen: bool, seed: int, files: Files
) -> None:
    from battlebayes.belief.intervals import mean_interval
    from battlebayes.turns import Habits
    from battlebayes.turns.opponents.habit_views import COLUMNS

    out, csv, plot = files.out, files.csv, files.plot
    written = outputs.document(out, "habits"), outputs.table(csv, ",".join(COLUMNS)), outputs.picture(plot)
    outputs.check_outputs(*written, inputs=folders, force=files.force)
    with output.progress("Fitting") as progress:
        first = open_run(folders[0], rules)
        if player is None:
            raise InputError(f"say whose habits to learn, with --player: {', '.join(first.players)}")
        runs = [first, *(open_run(folder, rules or first.rules) for folder in folders[1:])]
        games = [game for run in runs for game in run.games_of(player, as_seen)]
        habits = Habits(first.rules, seed=seed).fit(
            games, progress=progress, player=one_of("player", player, first.players)
        )
    output.say(f"Learned from {len(games):,} game{'s' * (len(games) != 1)}.\n{habits.summary()}\n")
    for name, gains in habits.held_out_gain_.items():
        gain = mean_interval(gains / math.log(2))
        output.say(f"Held-out gain over {name} play: {gain} bits a game (cross-validated, 95% interval)")
    habits.save(out)
    output.say(f"Wrote {out}")
    output.save_table(habits.to_frame(), csv)
    output.save_plot(habits.plot, plot)


def review(
    folder: Path,
    rules: str | None,
    player: str | None,
    chosen: Sequence[str | None],
    prior: str | None,
    files: Files,
) -> None:
    from battlebayes.turns.contests.run import REVIEW_COLUMNS

    if files.plot:
        raise InputError("--plot draws Battleship's boards; the run's report replays this game")
    if not all(own is None or own.isdecimal() for own in chosen):
        raise InputError("--match and --game take whole numbers, from 0")
    outputs.check_outputs(outputs.table(files.csv, REVIEW_COLUMNS), inputs=[folder, prior], force=files.force)
    match, game = (None if own is None else int(own) for own in chosen)
    with output.progress("Reviewing") as progress:
        table = (run := open_run(folder, rules)).review(player, match, game, prior, progress=progress)
        if table.empty:
            raise InputError(f"{folder} holds no such move")
        first = int(table.match[0]), int(table.game[0])
        replay = run.replay(*first, prior)
    output.say(f"Match {first[0]}, game {first[1]}\n{replay}\n")
    by_player = table.groupby("player")
    columns = {"player": by_player.size().index, "moves": by_player.size()}
    if table.entropy.notna().any():
        columns["bits hidden"] = by_player.entropy.mean().round(2)
    if table.equilibrium.notna().any():
        columns["off the equilibrium"] = (table.equilibrium < 0.01).groupby(table.player).sum()
    if (lost := table.belief == "lost").any():
        columns["beliefs lost"] = lost.groupby(table.player).sum()
    output.show_table(columns)
    if len(table[["match", "game"]].drop_duplicates()) > 1:
        output.say("\nTo replay another game, add --match N --game N.")
    output.save_table(table, files.csv)


def play(
    folder: Path, rules: str | None, resume: bool, csv: Path | None, force: bool, **options: Any
) -> None:
    """`options` are those of `start_challenge`."""
    from battlebayes.arena import load_run, store
    from battlebayes.cli.turns_person import Left, Person
    from battlebayes.turns.contests.challenge import PERSON, PRIOR, play_challenge, start_challenge

    if resume and any(own is not None for own in options.values()):
        raise InputError("a match goes on as it was started; leave out --games, --prior and --seed")
    in_use = [options["prior"], folder, folder / PRIOR]
    outputs.check_outputs(store.standings_table(csv), inputs=in_use, force=force)
    with output.progress("Getting ready"):
        run = open_run(folder, rules) if resume else start_challenge(folder, rules, **options)
    output.say(f"Seed {run.settings['seed']}\nType an action or its number, or quit.")
    total = sum(record["score"][record["players"].index(PERSON)] for _, record in run.records())
    with suppress(Left):
        for record in play_challenge(run, Person()):
            total += (won := record["score"][record["players"].index(PERSON)])
            output.say(
                f"Game {record['game'] + 1} of {run.games_a_match}: {won:+g} for you, {total:+g} in all."
            )
    if not (played := (saved := load_run(folder)).tally.games):
        (folder / PRIOR).unlink(missing_ok=True)
        store.discard_empty(folder)
        return
    output.save_table(saved.standings, csv)
    quoted, again = shlex.quote(str(folder)), f" --rules {shlex.quote(rules)}" if rules else ""
    if played < run.games_a_match:
        output.say(f"To go on: battlebayes play --resume --out {quoted}{again}")
    output.say(
        f"Saved in {folder}. To learn from it: battlebayes fit {quoted}{again} --player you --out NEW.json"
    )


def open_run(folder: Path, rules: Any) -> TurnRun:
    from battlebayes.turns import TurnRun

    if not is_run(folder):
        raise InputError(f"{folder} holds no run of a turn-based game")
    return TurnRun(folder) if rules is None else TurnRun(folder).with_rules(rules)
