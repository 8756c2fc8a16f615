"""The commands that this package adds to `battlebayes`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from battlebayes.cli import output
from battlebayes.cli.options import Csv, Plot
from battlebayes.errors import InputError

app = typer.Typer()


def _levels(text: str | None, option: str) -> list[int] | None:
    if text is None:
        return None
    try:
        return [int(part) for part in text.split(",")]
    except ValueError:
        raise InputError(f"{option} takes level numbers such as 0,1,2, not {text!r}") from None


@app.command()
def knowledge(
    traces: Annotated[
        list[Path] | None,
        Argument(metavar="TRACE...", help="Recorded play of one game (.jsonl or .jsonl.gz)."),
    ] = None,
    predict: Annotated[
        Path | None,
        Option(metavar="TRACE", help="Foresee each step of this trace, instead of listing the rules."),
    ] = None,
    levels: Annotated[str | None, Option(metavar="0,1,2", help="Learn from these levels only.")] = None,
    predict_levels: Annotated[str | None, Option(metavar="3,4", help="Foresee these levels only.")] = None,
    load: Annotated[Path | None, Option(metavar="FILE", help="Start from this saved knowledge base.")] = None,
    out: Annotated[Path | None, Option(metavar="FILE", help="Save the knowledge base, as JSON.")] = None,
    plot: Plot = None,
    csv: Csv = None,
) -> None:
    """Learn a grid game's rules from recorded play."""
    from learning.yolo import KnowledgeBase, Trace

    traces = traces or []
    continued = bool(load and out and load.resolve() == out.resolve())
    output.check_outputs([out, csv], [*traces, predict, None if continued else load], plot)
    if not (traces or load):
        raise InputError("give a trace to learn from, or --load a saved knowledge base")
    if predict_levels and not predict:
        raise InputError("--predict-levels needs --predict")
    lessons = [Trace.load(path).select(_levels(levels, "--levels")) for path in traces]
    test = predict and Trace.load(predict).select(_levels(predict_levels, "--predict-levels"))
    known = KnowledgeBase.load(load) if load else KnowledgeBase(lessons[0].legend)
    with output.progress("Learning") as progress:
        known.fit(*lessons, progress=progress)
    if isinstance(test, Trace):
        with output.progress("Foreseeing") as progress:
            table = known.predict(test, progress)
        checked = table.pop("right").dropna()
        output.say(f"Learned from {known.steps:,} steps of {known.legend.game}, and foresaw {len(table):,}.")
        if len(checked):
            output.say(
                f"Position, score change and outcome were all right in {checked.sum():,} of the "
                f"{len(checked):,} whose result is in the trace ({checked.mean():.2%})."
            )
    else:
        table = known.to_frame()
        output.say(known.describe())
    if out:
        known.save(out)
        output.say(f"Wrote {out}")
    output.save_table(table, csv)
    output.save_plot(known.plot, plot)
