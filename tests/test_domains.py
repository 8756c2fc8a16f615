"""One contract for the model at the heart of each domain."""

import multiprocessing
import re
from functools import cache
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot

import sensors
from battlebayes import Belief, FleetPrior, InputError, load_history
from learning import tag, yolo

DATA = Path(__file__).parents[1] / "data"


def battleship(progress):
    return FleetPrior().fit(load_history(DATA / "layouts.csv"), progress=progress)


def mapping(progress):
    return sensors.OccupancyGrid(0.1).add(sensors.read_log(DATA / "mapping/office.log.gz"), progress=progress)


def freeze_tag(progress):
    game = tag.Game(tag.Rules(it=1, free=2), seed=1).run(20)
    return tag.OpponentModel("free", seed=1).watch(game, progress=progress)


def collisions(progress):
    trace = yolo.Trace.load(DATA / "yolo/vault.jsonl.gz").select(levels=[0])
    return yolo.KnowledgeBase.from_traces(trace, progress=progress)


@cache
def learned(learn):
    return learn(None)


domains = pytest.mark.parametrize("learn", [battleship, mapping, freeze_tag, collisions])


KNOWLEDGE = {
    battleship: lambda frame: (frame.probability - frame.uniform).abs().mean(),
    mapping: lambda frame: (frame.probability - 0.5).abs().mean(),
    freeze_tag: lambda frame: frame.eval("low / high")[frame.low < frame.high].mean(),
    collisions: lambda frame: (frame.probability > 0.9).sum(),
}
"""How much each domain's answer claims to know."""


def knowledge_without_beliefs(learn):
    """Every Belief is flat over its possible states, whatever the evidence."""
    make = Belief.__init__

    def flat(self, log_weights, *labels, **named):
        make(self, np.where(np.isfinite(log_weights), 0, log_weights), *labels, **named)

    with patch.object(Belief, "__init__", flat):
        return KNOWLEDGE[learn](learn(None).to_frame())


@domains
def test_its_answers_come_from_the_beliefs(learn):
    known = KNOWLEDGE[learn](learned(learn).to_frame())
    with multiprocessing.get_context("fork").Pool(1) as apart:  # What it caches must not reach other tests.
        assert apart.apply_async(knowledge_without_beliefs, [learn]).get(300) < known / 2


@domains
def test_it_reports_progress_and_repeats_itself(learn):
    reports = []
    frame = learn(lambda done, total: reports.append((done, total))).to_frame()
    assert reports
    assert all(0 <= done <= total for done, total in reports)
    assert len(frame)
    pd.testing.assert_frame_equal(frame, learned(learn).to_frame())


@domains
def test_it_plots_on_given_axes(learn):
    ax = pyplot.figure().add_subplot()
    assert learned(learn).plot(ax=ax) is ax
    assert ax.has_data()
    pyplot.close()


@domains
def test_what_it_saves_loads_whole(learn, tmp_path):
    suffix = ".npz" if learn is mapping else ".json"
    first, second = tmp_path / "new folder" / f"first{suffix}", tmp_path / f"second{suffix}"
    learned(learn).save(first)
    loaded = type(learned(learn)).load(first)
    if learn is freeze_tag:  # It keeps what carries over between games, not the players of the last one.
        assert loaded.counts("free").observed == pytest.approx(
            learned(learn).counts("free").observed, abs=1e-5
        )
    else:
        pd.testing.assert_frame_equal(loaded.to_frame(), learned(learn).to_frame())
    loaded.save(second)
    assert learn is mapping or first.read_bytes() == second.read_bytes()


@domains
@pytest.mark.parametrize("contents", [None, b"", b"\x80\x04 a pickle", b"[1]", b'{"format": "another"}'])
def test_a_file_that_it_cannot_load_is_named(learn, contents, tmp_path):
    path = tmp_path / ("model.npz" if learn is mapping else "model.json")
    if contents is not None:
        path.write_bytes(contents)
    with pytest.raises(InputError, match=re.escape(path.name)):
        type(learned(learn)).load(path)
