import re
from dataclasses import replace

import pytest
from dice import Dice

from battlebayes import FleetBelief, Rules, run_tournament, write_report
from battlebayes.arena import round_robin
from battlebayes.arena.report import writing
from battlebayes.inference.display import labels

RULES = Rules(rows=5, cols=6, ships={"</script>": 3, "tug": 2})
NAME = "<script>document.title='hacked'</script>" + " and a very long name" * 7
BROKEN = "class Bot:\n def shoot(self): print('<img src=x onerror=alert(1)>'); return 'A1'"


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("class")
    (folder / "broken.py").write_text(BROKEN)
    rows = f"name,bot,email\n{NAME},density,private@example.org\n=1+1,hunt+edges\nbroken,broken.py:Bot"
    (folder / "players.csv").write_text(rows)
    return run_tournament(str(folder / "players.csv"), 6, rules=RULES, out=folder / "run", jobs=1, seed=1)


def test_names_stay_text_and_in_view(browser, run):
    browser.open((run.path / "report.html").as_uri())
    assert browser.driver.title == "Tournament run"
    assert browser.texts("#standings .name a") == list(run.standings.player)
    assert "<img src=x onerror=alert(1)>" in browser.texts("#faults pre")[0]
    assert browser.texts("#shares tr:last-child td") == ["0", "0", ""]
    assert browser.in_view("#standings td.name", "#standings td b")
    assert browser.size == "phone" or browser.in_view("#standings td:last-child")
    assert browser.fits()
    assert "private@" not in (run.path / "report.html").read_text()


def test_any_game_is_watched_beside_its_posterior(browser, run):
    browser.open((run.path / "report.html").as_uri() + "#game=0.3")
    browser.wait_for("#caption", "Before the first move")
    browser.press("#next", "Enter", times=5)
    belief = FleetBelief(RULES)
    for move in run.moves.query("match == 0 and game == 3")[:5:2].itertuples():
        belief = belief.observe(move.cell, move.result, move.ship)
    assert browser.texts("#caption")[0].startswith(f"5. {move.player} shoots {move.cell}: {move.result}")
    shown = browser.texts("#stage .panel:first-child .cell")
    for own, true in zip(shown, labels(belief.grid(), belief.shots).ravel(), strict=True):
        assert not true.isdecimal() or abs(int(own or 0) - int(true)) <= 1
    assert browser.in_view("#next", "#caption", ".panel:not(.idle) .board")


def test_a_fault_leads_to_its_game_and_back_keeps_menu_and_boards_together(browser, run):
    browser.open((run.path / "report.html").as_uri() + "#game=0.3")
    browser.click("#standings a.warning")
    browser.click("#faults summary a")
    browser.wait_for("#game :checked", "by forfeit")
    browser.press("#step", "End")
    assert re.match("broken forfeits .*'shoot A1'.* shot before", browser.texts("#caption")[0])
    browser.driver.get("about:blank")
    browser.driver.back()
    browser.wait_for("#game :checked", "by forfeit")
    browser.wait_for("#stage", "Shots of broken")
    browser.click("#shares tr:nth-child(2) a")
    browser.wait_for("#stage", "Shots of =1+1")
    assert len(browser.texts("#game option")) == 6


def test_a_replay_of_471_keeps_the_score(browser, tmp_path):
    run = run_tournament("peeker,bluffer", 2, rules=replace(RULES, points={}), out=tmp_path, jobs=1, seed=1)
    browser.open((run.path / "report.html").as_uri() + "#game=0.1")
    browser.wait_for("#caption", "Before the first move")
    browser.press("#step", "End")
    assert browser.texts("#stage figcaption")[0].startswith(
        "{} points to {}".format(*run.record(0, 1)["score"])
    )
    assert browser.texts("[data-badge]")
    assert "points a game" in browser.texts("#standings th")


def test_any_game_gets_a_page_that_needs_nothing_else(tmp_path, monkeypatch):
    monkeypatch.setattr(writing, "GAMES_A_PLAYER", 20)
    page = write_report(round_robin(Dice(), ["2", "grower"], 100, tmp_path, jobs=1)).read_text()
    assert "roll, by game" in page
    assert "holds a selection" in page
    assert not re.search(r'(src|href)="(?!#|data:)', page)


@pytest.mark.parametrize("kept", [0, 1])
def test_an_unfinished_run_has_a_report(command, tmp_path, kept):
    games = run_tournament("hunt,random,parity", 2, rules=RULES, jobs=1, report=False).path / "games.jsonl"
    games.write_text("".join(games.read_text().splitlines(keepends=True)[:kept]))
    assert f"{6 - kept} of its games missing" in command("report runs/1 --out page.html")
    assert "unfinished" in (tmp_path / "page.html").read_text()
    assert not re.search(r"\bnan\b", (tmp_path / "page.html").read_text())
    assert "unfinished" not in command("tournament --resume --jobs 1")
