import os
import re
import shutil
from dataclasses import replace

import pytest
from dice import Dice

from battlebayes import FleetBelief, Rules, run_tournament, write_report
from battlebayes.arena import round_robin
from battlebayes.arena.report import writing
from battlebayes.inference.display import labels

RULES = Rules(rows=5, cols=6, ships={"</script>": 3, "tug": 2})
NAME = "<script>document.title='hacked'</script>"


@pytest.fixture(scope="module")
def browser():
    binary, driver = (
        shutil.which("chromium") or shutil.which("chromium-browser"),
        shutil.which("chromedriver"),
    )
    if not (binary and driver):
        pytest.skip("chromium and chromedriver are not installed")
    from selenium import webdriver

    options = webdriver.ChromeOptions()
    options.binary_location = binary
    quiet = "headless disable-gpu disable-quic no-first-run disable-background-networking"
    for flag in [
        *quiet.split(),
        "disable-component-update",
        "disable-sync",
        *["no-sandbox"] * (os.geteuid() == 0),
    ]:
        options.add_argument(f"--{flag}")
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as browser:
        yield browser


def texts(browser, selector):
    script = "return [...document.querySelectorAll(arguments[0])].map((node) => node.textContent)"
    return browser.execute_script(script, selector)


def test_the_page_in_a_browser(browser, write, tmp_path):
    write("class Bot:\n def shoot(self): raise ValueError('<img src=x onerror=alert(1)>')", "broken.py")
    players = write(f"name,bot\n{NAME},density\n=1+1,hunt+edges\nbroken,broken.py:Bot")
    run = run_tournament(str(players), 6, rules=RULES, out=tmp_path / "run", jobs=1)
    browser.get((run.path / "report.html").as_uri())
    assert browser.title == "Tournament run"
    assert texts(browser, "#standings td.name") == list(run.standings.player)
    assert NAME in texts(browser, "#standings td.name")
    assert "<img src=x onerror=alert(1)>" in texts(browser, "#faults pre")[0]
    assert texts(browser, "#shares tr:last-child td") == ["0", "0", ""]
    assert browser.execute_script("return [...document.images].map((own) => own.naturalWidth)") == [6] * 6

    for _ in range(5):
        browser.find_element("id", "next").click()
    title = texts(browser, "#game option")[0]
    game = re.search(r"game (\d+):", title)[1]
    moves = run.moves.query(f"match == 0 and game == {game}")[:5:2]
    belief = FleetBelief(RULES)
    for move in moves.itertuples():
        belief = belief.observe(move.cell, move.result, move.ship)
    assert texts(browser, "#caption")[0].startswith(f"5. {move.player} shoots {move.cell}: {move.result}")
    shown = texts(browser, "#panels figure:nth-child(2) td")
    for own, true in zip(shown, labels(belief.grid(), belief.shots).ravel(), strict=True):
        assert own == true or abs(int(own) - int(true)) == 1
    browser.find_element("id", "back").click()
    assert texts(browser, "#caption")[0].startswith("4. ")
    assert browser.get_log("browser") == []


def test_a_replay_of_471_runs_to_its_end(browser, tmp_path):
    run = run_tournament("peeker,random", 2, rules=replace(RULES, points={}), out=tmp_path, jobs=1)
    browser.get((run.path / "report.html").as_uri())
    browser.find_element("id", "step").send_keys("\ue010")  # The End key.
    assert texts(browser, "#panels figure:first-child td").count("#") == 2
    assert browser.get_log("browser") == []


def test_any_game_gets_a_page_that_needs_nothing_else(tmp_path, monkeypatch):
    monkeypatch.setattr(writing, "GAMES_A_PLAYER", 20)
    page = write_report(round_robin(Dice(), ["2", "grower"], 100, tmp_path, jobs=1)).read_text()
    assert "roll, by game" in page
    assert "of the games" in page
    assert not re.search(r'(src|href)="(?!#|data:)', page)


@pytest.mark.parametrize("kept", [0, 1])
def test_an_unfinished_run_has_a_report(command, tmp_path, kept):
    games = run_tournament("hunt,random,parity", 2, rules=RULES, jobs=1, report=False).path / "games.jsonl"
    games.write_text("".join(games.read_text().splitlines(keepends=True)[:kept]))
    assert f"{6 - kept} of its games missing" in command("report runs/1 --out page.html")
    assert "unfinished" in (tmp_path / "page.html").read_text()
    assert not re.search(r"\bnan\b", (tmp_path / "page.html").read_text())
    assert "unfinished" not in command("tournament --resume --jobs 1")
