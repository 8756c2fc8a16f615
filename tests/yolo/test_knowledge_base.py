import gzip
import json
from copy import deepcopy
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from battlebayes import InputError
from battlebayes.cli import main
from learning.yolo import KnowledgeBase, Legend, Observation, Trace

SAMPLE = Path(__file__).parents[2] / "data" / "yolo" / "vault.jsonl.gz"
FORMAT_1 = Path(__file__).with_name("knowledge_format1.json")
FORMAT_2 = Path(__file__).with_name("knowledge_format2.json")
LINES = gzip.decompress(SAMPLE.read_bytes()).decode().splitlines()
JUNK = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.text(max_size=2), inner, max_size=2),
    max_leaves=6,
)


@pytest.fixture(scope="module")
def known():
    return KnowledgeBase.from_traces(SAMPLE)


def trace_of(lines):
    return Trace(enumerate(lines, start=1))


def run(*arguments):
    with pytest.raises(SystemExit) as stop:
        main([str(argument) for argument in arguments])
    return stop.value.code


def spoil(data, document):
    """Replace one value, at any depth."""
    while True:
        key = data.draw(
            st.sampled_from(list(document) if isinstance(document, dict) else range(len(document)))
        )
        if not (isinstance(document[key], dict | list) and document[key] and data.draw(st.integers(0, 3))):
            document[key] = data.draw(JUNK)
            return
        document = document[key]


def test_the_rules_of_the_sample(known):
    assert "door vanishes, key -1" in known.describe()
    assert ("win", "when no exit is left") in known.game.endings()
    assert known.game.scores_without_winning()
    assert known.game.losing_points_is_bad()
    assert known.to_frame().query("object == 'lava'").result.tolist() == ["dies"]
    assert known.plot().get_yticklabels()[0].get_text() == "wall"


def test_saving_and_continuing_equals_never_stopping(known, tmp_path):
    trace = Trace.load(SAMPLE)
    KnowledgeBase.from_traces(trace.select(episodes=range(20))).save(tmp_path / "half.json")
    continued = KnowledgeBase.load(tmp_path / "half.json").fit(trace.select(episodes=range(20, 999)))
    pd.testing.assert_frame_equal(continued.to_frame(), known.to_frame())


def test_a_copy_is_independent(known):
    twin = deepcopy(known).fit(trace_of(LINES[:5]))
    assert twin.steps == known.steps + 3
    assert twin.game.endings() == known.game.endings()


def test_points_paid_for_progress_are_not_bad():
    known = KnowledgeBase(Legend("toll", ("me", "gate"), (None, None), ("RIGHT",)))
    for _ in range(5):
        state = Observation.from_cells((3, 1), (0, 0, 0), [(1, 1, 2, 0)])
        near = Observation.from_cells((3, 1), (0, 1, 0), [(1, 1, 2, 0)], previous=state)
        known.learn(state, "RIGHT", near)
        known.learn(
            near,
            "RIGHT",
            Observation.from_cells((3, 1), (0, 2, 0), [], previous=near, score=-1, outcome="win"),
        )
    assert not known.game.losing_points_is_bad()
    assert known.avatar.block_probability(near, "RIGHT") < 0.05


def test_format_2_has_the_tallies_in_their_places():
    """The file is of the first three episodes of the sample."""
    old, new = (
        KnowledgeBase.load(FORMAT_2),
        KnowledgeBase.from_traces(Trace.load(SAMPLE).select(episodes=range(3))),
    )
    for name in ("seen", "moves", "waits"):
        assert np.array_equal(old.evidence.tallies.kinds[name], new.evidence.tallies.kinds[name])
    offered = [known.evidence.tallies.choices["offered"].sum(axis=-1) for known in (old, new)]
    assert offered[0].any()
    assert np.array_equal(*offered)


def test_format_1_still_opens():
    old = KnowledgeBase.load(FORMAT_1)
    assert "avatar into wall: blocked" in old.describe()
    assert old.avatar.maxima()["gem"] >= 1


def test_names_and_events_teach_nothing(known):
    header = json.loads(LINES[0])
    for number, entry in header["itypes"].items():
        entry.update(name=f"thing{number}", parents=[])
    bare = [json.dumps({**json.loads(line), "events": [[1, 2, 3, 4]]}) for line in LINES[1:]]
    renamed = trace_of([json.dumps(header), *bare])
    blind = KnowledgeBase.from_traces(renamed).predict(renamed.select(episodes=range(10)))
    pd.testing.assert_frame_equal(blind, known.predict(Trace.load(SAMPLE).select(episodes=range(10))))


def test_a_forecast_does_not_look_ahead(known):
    whole, cut = known.predict(trace_of(LINES[:60])), known.predict(trace_of(LINES[:3]))
    assert cut.right.isna().tolist() == [False, True]
    pd.testing.assert_frame_equal(cut.drop(columns="right"), whole.drop(columns="right")[:2])


def test_every_query_answers_before_anything_is_learned():
    blank = KnowledgeBase(Legend("new", ("me", "thing"), ("avatar", None), ("LEFT", "USE")))
    state = Observation.from_cells((3, 3), (0, 0, 1), [(7, 1, 1, 1)], facing=(-1, 0))
    assert blank.avatar.in_control(state)
    assert blank.avatar.faces_out(state)
    assert (blank.avatar.leaves_field(state, "left"), blank.avatar.leaves_field(state, "UP")) == (True, False)
    assert blank.game.predict(state, "RIGHT").position == (1, 1)
    assert blank.avatar.information_gain(state, "thing") > 1
    assert not blank.motion.moves_at(state, 7)
    assert blank.motion.period("thing") is None
    assert blank.avatar.use_targets(state) == blank.objects.portals() == blank.avatar.types() == {}
    assert blank.to_frame().empty
    with pytest.raises(InputError, match="unknown type 'dragon'"):
        blank.objects.spawns("dragon")
    with pytest.raises(InputError, match="successive ticks"):
        blank.learn(state, "NIL", state)
    with pytest.raises(InputError, match="types that new does not"):
        blank.game.predict(Observation.from_cells((3, 3), (0, 0, 1), [(7, 5, 1, 1)]), "NIL")


def test_it_learns_step_by_step_with_hundreds_of_types():
    known = KnowledgeBase(Legend("many", tuple(f"t{at}" for at in range(200)), (None,) * 200, ("RIGHT",)))
    state = None
    for tick in range(12):
        walker = (2, 150, tick // 3 / 2, 2)
        result = Observation.from_cells((9, 3), (130, 0, 0), [(1, 199, 1, 0), walker], previous=state)
        if state:
            known.learn(state, "RIGHT", result)
            assert known.avatar.cancelled(result, "RIGHT")
        state = result
    masks = known.masks.blocking(), known.masks.avatar(), known.masks.moving()
    assert [np.flatnonzero(mask).tolist() for mask in masks] == [[199], [130], [150]]
    assert (known.motion.period(150), known.motion.greatest_step(150)) == (3, (0.5, 0))
    assert [known.motion.moves_at(state, 2, tick) for tick in (11, 12, 13, 14)] == [True, False, False, True]


def test_a_pile_of_copies_teaches_what_one_does():
    def learned(copies):
        known, state = KnowledgeBase(Legend("pile", ("me", "ant"), (None, None), ("NIL",))), None
        for x in range(4):
            ants = [(id_, 1, x, 1) for id_ in range(copies)]
            before, state = state, Observation.from_cells((9, 3), (0, 0, 0), ants, previous=state)
            if before:
                known.learn(before, "NIL", state)
        return known.describe()

    assert learned(5000) == learned(1)


def test_the_command_lists_rules_and_foresees(tmp_path, capsys):
    saved, table = tmp_path / "kb.json", tmp_path / "next.csv"
    assert not run("knowledge", SAMPLE, "--levels", "0", "--out", saved)
    assert "avatar into wall: blocked" in capsys.readouterr().out
    assert not run("knowledge", "--load", saved, "--predict", SAMPLE, "--predict-levels", "1", "--csv", table)
    assert list(pd.read_csv(table))[:6] == ["episode", "tick", "x", "y", "score_change", "outcome"]
    assert "nothing was recorded for level 9" in run("knowledge", SAMPLE, "--levels", "9")
    assert "would be overwritten" in run("knowledge", "--load", saved, "--csv", saved)


def test_another_game_is_refused(known):
    other = trace_of(LINES[:3])
    other.legend = replace(other.legend, game="other", names=other.legend.names[::-1])
    with pytest.raises(InputError, match="holds one game"):
        known.predict(other)


def test_a_trace_as_people_save_it(write):
    messy = Trace.load(
        write(
            "\ufeff"
            + "\r\n\r\n".join(LINES[:9]).replace('"running"', '"Running"').replace('size":40', 'size":40.0'),
            "play.jsonl",
        )
    )
    assert [repr(step) for step in messy] == [repr(step) for step in trace_of(LINES[:9])]
    with pytest.raises(InputError, match="line 3: tick 2 of episode 0 does not follow"):
        list(trace_of([*LINES[:2], LINES[3]]))
    with pytest.raises(InputError, match=r"play\.jsonl\.gz"):
        Trace.load(write(SAMPLE.read_bytes()[:300], "play.jsonl.gz"))


@given(st.data())
def test_a_damaged_trace_gets_only_our_error(data):
    lines = [json.loads(line) for line in LINES[:5]]
    spoil(data, data.draw(st.sampled_from(lines)))
    try:
        trace = trace_of(map(json.dumps, lines))
        assert len(KnowledgeBase.from_traces(trace).predict(trace)) <= 4
    except InputError as error:
        assert "trace" in str(error)


@given(st.data())
def test_a_damaged_knowledge_base_gets_only_our_error(tmp_path, data):
    document = json.loads(FORMAT_1.read_text())
    spoil(data, document)
    (tmp_path / "kb.json").write_text(json.dumps(document))
    try:
        assert KnowledgeBase.load(tmp_path / "kb.json").describe()
    except InputError as error:
        assert "kb.json" in str(error)
