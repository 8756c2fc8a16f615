"""The knowledge base itself: learning, saving, and the way in to the queries."""

from __future__ import annotations

from dataclasses import asdict, replace
from typing import TYPE_CHECKING

from battlebayes.support.errors import InputError, located
from battlebayes.support.files import PathLike, parsing, read_document, write_document
from battlebayes.support.progress import Progress
from learning.yolo.knowledge import report
from learning.yolo.knowledge.observe.evidence import Evidence
from learning.yolo.knowledge.predict.model import Model
from learning.yolo.knowledge.queries import AvatarQueries, GameQueries, Masks, MotionQueries, ObjectQueries
from learning.yolo.observation import Action, Legend, Observation, action_code
from learning.yolo.traces import Trace

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

KIND, VERSION = "knowledge base", 3
STALE = 1.1
"""Rules are worked out afresh when anything new has happened, or the steps have grown by this factor."""
FORECAST = ["episode", "tick", "x", "y", "score_change", "outcome", "death_probability"]


class KnowledgeBase:
    """What is known of one game.

    Learning only counts. The rules are worked out at the next question, if something new has happened or the
    steps have grown by a tenth. The questions are grouped by subject, in the attributes `avatar`, `motion`,
    `objects`, `game` and `masks`. They take a type by name or number, and give it by name.
    """

    def __init__(self, legend: Legend) -> None:
        self.legend = legend
        self.evidence = Evidence(len(legend.names))
        self._model: Model | None = None
        self.avatar, self.motion, self.objects = AvatarQueries(self), MotionQueries(self), ObjectQueries(self)
        self.game, self.masks = GameQueries(self), Masks(self)

    @classmethod
    def from_traces(cls, *traces: Trace | PathLike, progress: Progress | None = None) -> KnowledgeBase:
        """Learn a game from recorded play: traces, or their files."""
        if not traces:
            raise InputError("give at least one trace")
        loaded = list(map(_loaded, traces))
        return cls(loaded[0].legend).fit(*loaded, progress=progress)

    @property
    def steps(self) -> int:
        """The number learned from."""
        return self.evidence.steps

    def learn(self, state: Observation, action: Action, result: Observation) -> None:
        """Count one step. The rules are worked out at the next question."""
        self.evidence.add(state, action_code(action), result)

    def fit(self, *traces: Trace | PathLike, progress: Progress | None = None) -> KnowledgeBase:
        """Learn from every step of the traces, on top of what is known."""
        loaded = list(map(_loaded, traces))
        for trace in loaded:
            with located(trace.source):
                self.check(trace.legend)
            # A trace gives no category to a type that it never met.
            pairs = zip(self.legend.categories, trace.legend.categories, strict=True)
            self.legend = replace(self.legend, categories=tuple(known or new for known, new in pairs))
        self._model, total = None, sum(map(len, loaded))
        for done, step in enumerate((step for trace in loaded for step in trace), start=1):
            if step.result and step.action:
                self.learn(step.observation, step.action, step.result)
            if progress and (done % 500 == 0 or done == total):
                progress(done, total)
        return self

    def check(self, legend: Legend) -> None:
        """Refuse the legend of another game."""
        if legend.names != self.legend.names:
            raise InputError(
                f"{legend.game} has other types than {self.legend.game}; a knowledge base holds one game"
            )

    @property
    def model(self) -> Model:
        model, evidence = self._model, self.evidence
        if model is None or (
            model.steps != evidence.steps
            and (evidence.variety > model.variety or evidence.steps > STALE * model.steps)
        ):
            model = self._model = Model(self.legend, evidence)
        return model

    def current(self) -> Model:
        """The rules from every step so far, where `model` may lag a little behind."""
        if self._model and self._model.steps != self.steps:
            self._model = None
        return self.model

    def predict(self, trace: Trace | PathLike, progress: Progress | None = None) -> pd.DataFrame:
        """Foresee the result of each action in a trace, from its tick and earlier ones. Nothing is learned.

        The columns are `episode`, `tick`, the avatar's next `x` and `y`, `score_change`, `outcome` and
        `death_probability`. `right` says whether position, score change and outcome came true, if the trace
        tells.
        """
        import pandas as pd

        trace, rows, right = _loaded(trace), [], []
        with located(trace.source):
            self.check(trace.legend)
        model = self.current()
        for done, (episode, _, state, action, result) in enumerate(trace, start=1):
            if action:
                code = action_code(action)
                next_ = model.predict(state, code)
                x, y = (round(part, 4) for part in next_.position)
                death = model.risk(state, code)["death"]
                rows.append(
                    (episode, state.tick, x, y, round(next_.score - state.score, 6), next_.outcome, death)
                )
                right.append(result and _headline(next_) == _headline(result))
            if progress and (done % 500 == 0 or done == len(trace)):
                progress(done, len(trace))
        return pd.DataFrame(rows, columns=FORECAST).assign(right=pd.array(right, dtype="boolean"))

    def to_frame(self) -> pd.DataFrame:
        """A rule a row: `topic`, `subject`, `object`, `condition`, `result`, `probability` and `support`.

        `support` is the times that it was seen. The rows on motion are measurements, without a probability.
        """
        return report.rules_frame(self.current())

    def thresholds(self) -> pd.DataFrame:
        """Each threshold on a `resource` or health, with the nearest amounts tried `below` and `above` it."""
        return report.thresholds_frame(self.current())

    def describe(self) -> str:
        """The rules in words, each with the probability that it is true and the times that it was seen."""
        return report.describe(self.current())

    def plot(self, ax: Axes | None = None) -> Axes:
        """How often meeting each type has each consequence."""
        from learning.yolo.knowledge.picture import plot

        return plot(self.current(), ax)

    def save(self, path: PathLike) -> None:
        """Write the counts as JSON, so that learning goes on after `load` as if it had never stopped."""
        write_document(path, KIND, VERSION, {**asdict(self.legend), **self.evidence.to_json()})

    @classmethod
    def load(cls, path: PathLike) -> KnowledgeBase:
        """Read what `save` wrote, in this release or an earlier one."""
        body = read_document(path, KIND, VERSION)
        with parsing(path, f"{KIND} file"):
            names, actions = (tuple(map(str, body[key])) for key in ("names", "actions"))
            categories = tuple(str(category) if category else None for category in body["categories"])
            knowledge = cls(Legend(str(body["game"]), names, categories, actions))
            knowledge.evidence = Evidence.from_json(len(names), body)
            knowledge.current()
        return knowledge

    def __getstate__(self) -> dict[str, object]:
        """Copies, such as those sent to worker processes, work their rules out afresh."""
        return {**vars(self), "_model": None}

    def __repr__(self) -> str:
        return f"<KnowledgeBase of {self.legend.game}: {self.steps:,} steps>"


def _loaded(trace: Trace | PathLike) -> Trace:
    return trace if isinstance(trace, Trace) else Trace.load(trace)


def _headline(state: Observation) -> tuple[tuple[float, float], float, str]:
    return state.position, round(state.score, 5), state.outcome
