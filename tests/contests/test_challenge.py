"""A person against bayes, step by step."""

import json
from dataclasses import replace

import pytest

from battlebayes import FleetPrior, InputError, Rules, load_history, load_run
from battlebayes.contests.challenge import open_challenge, start_challenge

RULES = Rules(rows=4, cols=5, ships=[3, 2], letters="columns")


def step(match):
    """Place at random, and shoot in reading order."""
    shot = {
        move.cell for _, seat, move in match.log if move.fired and (seat == match.seat or match.rules.points)
    }
    cells = [name for cell, name in enumerate(match.rules.cell_names) if cell not in shot]
    if match.phase == "over":
        match.next_game()
    elif match.rules.points:
        blocked = [
            match.rules.cell_names[move.cell] for _, _, move in match.log[-1:] if move.action == "block"
        ]
        for cell in [cell for cell in cells if cell not in blocked][:1]:
            match.act("shoot", cell)
        if match.phase == "playing":
            match.end_turn()
    elif match.phase == "placing":
        match.begin() if match.placed else match.place_rest()
    else:
        match.fire(*cells[: match.shots_due])


@pytest.mark.parametrize("changes", [{"turn": "until-miss"}, {"turn": "salvo"}, {"points": {}}])
def test_a_match_reopened_after_every_step_is_the_same_match(changes, tmp_path):
    rules = replace(RULES, **changes)
    whole, broken = (start_challenge(tmp_path / name, rules, 2, seed=3) for name in ("whole", "broken"))
    while len(whole.records) < 2:
        step(whole)
        step(broken)
        broken = open_challenge(broken.folder)
        assert broken.view() == whole.view()
    assert broken.records == whole.records
    assert list(load_run(whole.folder).games["first"]) == ["you", "bayes"]
    assert len(load_history(whole.folder, player="you")) == 2
    with pytest.raises(InputError, match="have been played"):
        whole.next_game()


def test_the_view_does_not_depend_on_the_hidden_fleet(tmp_path):
    views, fleets = [], set()
    for seed in range(3):
        match = start_challenge(tmp_path / str(seed), RULES, seed=seed)
        match.place("3", "A1", "down")
        match.place("size2", "C1", "across")
        match.begin()
        views.append(json.dumps(match.view()) + (match.folder / "playing.json").read_text())
        assert match.hidden_fleet() is None
        match.resign()
        fleets.add(match.hidden_fleet())
    assert len(set(views)) == 1 < len(fleets)


def test_under_471_the_opponents_results_and_score_stay_hidden(tmp_path):
    match = start_challenge(tmp_path, replace(RULES, points={}), seed=1)
    for _ in range(3):
        step(match)
    view = match.view()
    assert {move["result"] for move in view["moves"] if not move["yours"]} == {""}
    assert view["opponent_score"] is view["hidden_fleet"] is None


def test_a_refused_step_changes_nothing_and_the_prior_travels_with_the_match(tmp_path):
    prior = FleetPrior(RULES).partial_fit([])
    with pytest.raises(InputError, match="other rules"):
        start_challenge(tmp_path / "match", "classic", prior=prior)
    match = start_challenge(tmp_path / "match", RULES, prior=prior)
    match.place("size3", "A1", "across")
    before = match.view()
    for refused, cause in [
        (lambda: match.place("size2", "B1", "down"), "overlaps"),
        (lambda: match.place("size3", "E1", "across"), "runs off the board"),
        (match.begin, "has no size2"),
        (lambda: match.fire("A1"), "not placed yet"),
    ]:
        with pytest.raises(InputError, match=cause):
            refused()
    assert match.view() == open_challenge(match.folder).view() == before
    match.discard()
    assert not match.folder.exists()
