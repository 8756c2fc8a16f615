"""`review`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from battlebayes.cli import output, turns
from battlebayes.cli.options import Csv, Force, Jobs, PriorName, StatedRules
from battlebayes.support import outputs

HEADER = "match,game,turn,player,cell,result,probability,best_cell,best_probability,entropy,shot,mistake"


def review(
    source: Annotated[
        Path,
        Argument(
            metavar="RUN_OR_MOVES", help="A run folder, or a table of cell,result,ship in the order shot."
        ),
    ],
    player: Annotated[str | None, Option(metavar="NAME", help="Only this player's shots.")] = None,
    match: Annotated[str | None, Option(metavar="N", help="Only this match, as numbered in the run.")] = None,
    game: Annotated[
        str | None,
        Option(metavar="N", help="Only this game of each match, from 0. Also says how each ended."),
    ] = None,
    rules: StatedRules = None,
    prior: PriorName = None,
    plot: Annotated[Path | None, Option(metavar="FILE", help="Animate the first game (.gif).")] = None,
    jobs: Jobs = None,
    csv: Csv = None,
    force: Force = False,
) -> None:
    """Go through games move by move, and say where they went wrong.

    In Battleship the chances are those of uniform fleets, or of --prior.
    """
    if turns.is_run(source) or turns.are_rules(rules):
        turns.review(source, rules, player, (match, game), prior, turns.Files(csv, force, plot))
        return
    from battlebayes.arena import Run
    from battlebayes.contests.review import summary_text
    from battlebayes.contests.review.outcomes import outcomes
    from battlebayes.contests.review.reviewing import review_sides
    from battlebayes.contests.review.sources import find_sides
    from battlebayes.inference.display import per_cent
    from battlebayes.priors.history import is_run

    outputs.check_outputs(
        outputs.table(csv, HEADER), outputs.animation(plot), inputs=[source, rules, prior], force=force
    )
    if game is not None and is_run(source):
        output.say("\n".join([*outcomes(Run(source), player, match, game), ""]))
    with output.progress("Reviewing") as progress:
        sides = find_sides(source, player, match, game, rules)
        table = review_sides(sides, prior, jobs, progress)
    if len(sides) == 1:
        output.show_table(
            {
                "turn": table.turn,
                "cell": table.cell,
                "result": table.result,
                "chance": table.probability.map(per_cent) + "%",
                "best": table.best_cell + " " + table.best_probability.map(per_cent).str.rjust(3) + "%",
                "bits left": table.entropy.round(1),
                "mistake": table.mistake,
            }
        )
        output.say()
    output.say(summary_text(table))
    output.save_table(table, csv)
    if plot:
        from battlebayes.contests.review.film import write_film

        with output.progress("Drawing") as progress:
            write_film(first := sides[0], plot, prior, progress)
        which = f": {first.player or 'the shots'} in match {first.match}, game {first.game}"
        output.say(f"Wrote {plot}{which * (len(sides) > 1)}")
