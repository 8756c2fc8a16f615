"""The commands that this package adds to `battlebayes`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from battlebayes.cli import output
from battlebayes.cli.options import Csv, Force, FreshSeed, Jobs, Plot
from battlebayes.support.errors import InputError

if TYPE_CHECKING:
    from learning.yolo import Budget

app = typer.Typer()
Advances = Annotated[
    int | None,
    Option(
        metavar="N",
        help="The simulated steps that an agent may take in a tick. The same seed then gives the same play.",
        show_default="400",
    ),
]
Milliseconds = Annotated[
    float | None,
    Option(
        metavar="MS",
        help="Processor time for a tick, in place of --advances. The GVGAI competition allows 40.",
    ),
]
WithSimulator = Annotated[
    bool,
    Option(
        help="Without it, yolo learns from real steps alone and keeps its knowledge over the episodes. "
        "The budget then limits its search in the learned model."
    ),
]
Ticks = Annotated[
    int | None, Option(metavar="N", help="Cut an episode off after this many ticks, as `unfinished`.")
]


def _levels(text: str | None, option: str) -> list[int] | None:
    if text is None:
        return None
    try:
        return [int(part) for part in text.split(",")]
    except ValueError:
        raise InputError(f"{option} takes level numbers such as 0,1,2, not {text!r}") from None


def _budget(advances: int | None, milliseconds: float | None) -> "Budget":
    from learning.yolo import Budget

    if advances is not None and milliseconds is not None:
        raise InputError("give --advances or --milliseconds, not both")
    return Budget(milliseconds=milliseconds) if advances is None else Budget(advances)


def _unless_continued(load: Path | None, out: Path | None) -> Path | None:
    """A knowledge base may be saved over the one that it started from."""
    return None if load and out and load.resolve() == out.resolve() else load


@app.command()
def knowledge(
    traces: Annotated[
        list[Path] | None,
        Argument(metavar="TRACE...", help="Recorded play of one game (.jsonl, plain or compressed)."),
    ] = None,
    predict: Annotated[
        Path | None,
        Option(
            metavar="TRACE",
            help="Foresee the result of each action in this trace, instead of listing the rules. Nothing is "
            "learned from it, and it need not hold the results.",
        ),
    ] = None,
    levels: Annotated[str | None, Option(metavar="0,1,2", help="Learn from these levels only.")] = None,
    predict_levels: Annotated[
        str | None,
        Option(
            metavar="3,4",
            help="Foresee these levels only. Choose others than were learned from, for a fair test.",
        ),
    ] = None,
    load: Annotated[
        Path | None, Option(metavar="FILE", help="Start from this saved knowledge base, and go on learning.")
    ] = None,
    out: Annotated[Path | None, Option(metavar="FILE", help="Save the knowledge base, as JSON.")] = None,
    plot: Plot = None,
    csv: Csv = None,
    force: Force = False,
) -> None:
    """Learn a grid game's rules from recorded play."""
    from battlebayes.support import outputs
    from learning.yolo import KnowledgeBase, Trace

    traces = traces or []
    outputs.check_outputs(
        outputs.document(out, "knowledge base"),
        outputs.table(
            csv,
            "topic,subject,object,condition,result,probability,support",
            "episode,tick,x,y,score_change,outcome,death_probability",
        ),
        outputs.picture(plot),
        inputs=[*traces, predict, _unless_continued(load, out)],
        force=force,
    )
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


@app.command()
def yolo(
    game: Annotated[Path, Argument(help="A VGDL game description.")],
    level: Annotated[Path, Argument(help="A level file, or the N of GAME_lvlN.txt beside the game.")],
    agent: Annotated[
        str,
        Option(
            metavar="NAME",
            help="yolo, mcts (plain Monte Carlo tree search), random, or your own as file.py:Class.",
        ),
    ] = "yolo",
    episodes: Annotated[int, Option(metavar="N", help="How many to play, each with a fresh agent.")] = 1,
    advances: Advances = None,
    milliseconds: Milliseconds = None,
    ticks: Ticks = None,
    learn: Annotated[
        bool, Option(help="With --no-learn the knowledge base stays as it is: empty, unless you --load one.")
    ] = True,
    simulator: WithSimulator = True,
    load: Annotated[Path | None, Option(metavar="FILE", help="Start from this saved knowledge base.")] = None,
    out: Annotated[
        Path | None, Option(metavar="FILE", help="Keep one knowledge base over the episodes, and save it.")
    ] = None,
    trace: Annotated[
        Path | None,
        Option(
            metavar="FILE",
            help="Record the play for `knowledge` (.jsonl or .jsonl.gz). A level from GAME_lvlN.txt gets "
            "the number N, and any other 0.",
        ),
    ] = None,
    gif: Annotated[
        Path | None, Option(metavar="FILE", help="Draw the first episode as an animation.")
    ] = None,
    seed: FreshSeed = None,
    csv: Csv = None,
    force: Force = False,
) -> None:
    """Let an agent play a VGDL game that it knows nothing about."""
    from battlebayes.support import outputs
    from learning.yolo import Game, KnowledgeBase, Trace, play

    if level.name.isdigit() and not level.exists():
        level = game.with_name(f"{game.stem}_lvl{level.name}{game.suffix}")
    outputs.check_outputs(
        outputs.document(out, "knowledge base"),
        outputs.Output(
            trace, "a trace that this command recorded", lambda path: Trace.load(path).seed is not None
        ),
        outputs.animation(gif),
        outputs.table(csv, "episode,outcome,score,ticks"),
        inputs=[game, level, _unless_continued(load, out)],
        force=force,
    )
    budget = _budget(advances, milliseconds)
    with output.progress("Playing") as progress:
        field = Game.load(game).load_level(level)
        known = KnowledgeBase.load(load) if load else KnowledgeBase(field.legend) if out else None
        played = play(
            field,
            agent,
            episodes,
            budget=budget,
            knowledge=known,
            learns=learn,
            simulator=simulator,
            ticks=ticks,
            seed=seed,
            progress=progress,
        )
    table = played.to_frame()
    output.show_table(table.to_dict("list"))
    output.say(f"Won {(table.outcome == 'win').sum()} of {episodes}; mean score {table.score.mean():.2f}.")
    output.say(f"Seed {played.seed}")
    saves = (
        (out, known and known.save),
        (trace, lambda path: played.to_trace().save(path)),
        (gif, played.animate),
    )
    for path, save in saves:
        if path and save:
            save(path)
            output.say(f"Wrote {path}")
    output.save_table(table, csv)


@app.command()
def trials(
    games: Annotated[
        list[Path], Argument(metavar="GAME...", help="VGDL games, or folders of them, beside GAME_lvlN.txt.")
    ],
    agents: Annotated[
        str,
        Option(
            metavar="A,B",
            help="Any of yolo, yolo-no-learn (its knowledge base off), mcts, random and file.py:Class.",
        ),
    ] = "yolo,mcts",
    levels: Annotated[str | None, Option(metavar="0,1,2", help="Which to play.", show_default="all")] = None,
    episodes: Annotated[int, Option(metavar="N", help="For each agent on each level.")] = 1,
    advances: Advances = None,
    milliseconds: Milliseconds = None,
    ticks: Ticks = None,
    simulator: WithSimulator = True,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="A new folder for the run.", show_default="runs/1, ...")
    ] = None,
    resume: Annotated[bool, Option("--resume", help="Go on with the run in --out, or the latest.")] = False,
    extend: Annotated[bool, Option("--extend", help="Also add agents or episodes to that run.")] = False,
    jobs: Jobs = None,
    seed: FreshSeed = None,
    csv: Csv = None,
    force: Force = False,
) -> None:
    """Play several agents over VGDL games and levels, on all cores, and compare their wins.

    Every agent meets the same chance on a level.
    """
    from battlebayes.support import outputs
    from learning.yolo.trials import ALL, COLUMNS, run_trials

    outputs.check_outputs(outputs.table(csv, ",".join(COLUMNS)), inputs=[*games, out], force=force)
    with output.progress("Playing") as progress:
        table = run_trials(
            games,
            agents,
            _levels(levels, "--levels"),
            episodes,
            budget=_budget(advances, milliseconds),
            ticks=ticks,
            simulator=simulator,
            out=out,
            resume=resume,
            extend=extend,
            jobs=jobs,
            seed=seed,
            progress=progress,
        )
    rows = list(table.itertuples())
    output.show_table(
        {
            "game": table.game,
            "agent": table.agent,
            "won": [f"{row.wins} of {row.episodes}" for row in rows],
            "95% interval": [f"{row.low:.0%} to {row.high:.0%}" for row in rows],
            "mean score": ["" if row.game == ALL else f"{row.score:.1f}" for row in rows],
        }
    )
    output.say(f"The run is in {table.attrs['run']}, and its seed is {table.attrs['seed']}")
    output.save_table(table, csv)
