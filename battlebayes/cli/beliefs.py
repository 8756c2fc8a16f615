"""`fit` and `belief`."""

import math
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from battlebayes.cli import output, turns
from battlebayes.cli.options import Csv, Force, Plot, PriorName, Seed, StatedRules
from battlebayes.support import outputs

CELL_TABLES = "cell,row,col,probability", "cell,row,col,probability,standard_error"
PRIOR_TABLES = tuple(f"{header},uniform" for header in CELL_TABLES)


def fit(
    history: Annotated[
        list[Path],
        Argument(help="Run folders, tables of layouts, moves or cell counts, or folders of these."),
    ],
    out: Annotated[Path, Option(metavar="FILE", help="Where to save the prior, as JSON.")],
    rules: StatedRules = None,
    player: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help="Learn only about this player, named as in the standings.",
            show_default="the person in games of play, or else all",
        ),
    ] = None,
    as_seen: Annotated[
        bool,
        Option("--as-seen", help="Learn from what the opponents in a run saw, not from the true fleets."),
    ] = False,
    plot: Plot = None,
    seed: Seed = 0,
    csv: Csv = None,
    force: Force = False,
) -> None:
    """Learn how a player hides its fleet, or acts in a turn-based game, and save that as a prior.

    It prints the habits that it found, and their cross-validated gain over the uniform prior.

    In a folder with games on several boards, --rules chooses among them.
    """
    if turns.is_run(history[0]):
        turns.fit(history, rules, player, as_seen, seed, turns.Files(csv, force, plot, out))
        return
    from battlebayes.belief.intervals import mean_interval
    from battlebayes.cli.fitting import fit_runs, runs_that_fit
    from battlebayes.priors import CellCounts, FleetPrior, load_history
    from battlebayes.priors.history import strays_in

    if runs := runs_that_fit(history, rules, as_seen):
        fit_runs(runs, player, seed, force, out=out, csv=csv, plot=plot)
        return
    outputs.check_outputs(
        outputs.document(out, "prior"),
        outputs.table(csv, *PRIOR_TABLES),
        outputs.picture(plot),
        inputs=[*history, rules],
        force=force,
    )
    with output.progress("Fitting") as progress:
        records = load_history(*history, player=player, rules=rules, as_seen=as_seen)
        prior = FleetPrior(seed=seed).fit(records, progress=progress)
    if strays := [str(path) for source in history for path in strays_in(source)]:
        output.say(f"Not read as games: {', '.join(strays)}")
    counted = [record.fleets for record in records if isinstance(record, CellCounts)]
    games = len(records) - len(counted)
    sources = [f"{games:,} game{'s' * (games != 1)}"] * (games > 0)
    sources += [f"the cell counts of {sum(counted):,.0f} fleets"] * bool(counted)
    output.say(f"Learned from {' and '.join(sources)}.\n{prior.summary()}\n")
    output.show_board(prior.belief().grid())
    if games:
        gain = mean_interval(prior.held_out_gain_ / math.log(2))
        output.say(f"\nHeld-out gain over uniform: {gain} bits a game (cross-validated, 95% interval)")
    else:
        output.say("\nHeld-out gain over uniform: unknown, since cell counts hold no single games")
    prior.save(out)
    output.say(f"Wrote {out}")
    output.save_table(prior.to_frame(), csv)
    output.save_plot(prior.plot, plot)


def belief(
    moves: Annotated[
        Path | None,
        Argument(
            help="A table of cell,result,ship, or a board copied from a screen.", show_default="no shots"
        ),
    ] = None,
    rules: StatedRules = None,
    prior: PriorName = None,
    plot: Plot = None,
    seed: Seed = 0,
    csv: Csv = None,
    force: Force = False,
) -> None:
    """Show each cell's chance of holding a ship, given the shots so far."""
    import battlebayes as bb
    from battlebayes.game.csv_files import rules_for
    from battlebayes.inference import FleetBelief
    from battlebayes.inference.exact.first_use import compiling_little

    outputs.check_outputs(
        outputs.table(csv, *CELL_TABLES), outputs.picture(plot), inputs=[moves, rules, prior], force=force
    )
    with compiling_little():
        with output.progress("Solving"):
            learned = None if prior is None else bb.FleetPrior.load(prior)
            position = FleetBelief(rules_for(moves, rules), learned, seed=seed)
            position = position.observe_file(moves) if moves else position
        output.show_belief(position)
        output.save_table(position.to_frame(), csv)
        output.save_plot(position.plot, plot)
