from pathlib import Path

import pytest

from battlebayes import Rules, run_tournament

SMALL = {"rows": 4, "cols": 4, "ships": [3, 2]}
with_a_keyboard = pytest.mark.parametrize("browser", ["laptop"], indirect=True)


def cell(name):
    return f"button[data-cell={name}]"


def test_advice_by_tapping(browser, site):
    browser.open(site)
    browser.find("#opponent").send_keys("Anna")
    browser.click("#start", cell("A2"), "#do-miss", cell("B1"), "#do-miss", cell("A1"), "#do-hit")
    browser.wait_for("#problem", "impossible")
    assert len(browser.texts(".cell.miss, .cell.hit")) == 2
    browser.click(cell("A2"), "#do-hit", cell("A1"), "#do-sunk", "#ship-4")
    browser.driver.refresh()
    browser.wait_for(".cell.sunk")
    assert len(browser.texts(".cell.sunk")) == 2
    assert "destroyer (2)" not in browser.texts(".chips span")
    assert "A1,sunk,destroyer" in Path("games/Anna/1.csv").read_text()
    assert browser.in_view("h1", ".board", "#do-miss")
    assert browser.fits()
    browser.click("nav a[href='#friends']", ".cards a")
    browser.wait_for("section h2", "Classic")


@with_a_keyboard
def test_advice_under_house_rules_by_keyboard_alone(browser, site):
    browser.open(site)
    browser.tab_to("summary")
    browser.keys("Enter", "Tab", "4", "Tab", "5", "Tab", "3 2", "Tab", "Tab", "Tab", "where")
    browser.tab_to("#start")
    browser.keys("Enter")
    browser.tab_to(".cell")
    browser.keys("Right", "Down", "Enter")
    browser.tab_to("#do-sunk")
    browser.keys("Enter")
    browser.tab_to(".cell")
    browser.keys("Enter", "Right", "Enter")
    assert len(browser.texts(".cell")) == 20
    assert "B2,sunk,B2-B3" in Path("games/1.csv").read_text()


@with_a_keyboard
def test_a_game_against_bayes_by_keyboard_ends_with_its_review(browser, site, client):
    client.post("/api/play", json={"rules": SMALL})
    browser.open(f"{site}/#play/1")
    browser.tab_to(".cell")
    browser.keys("Enter", "Down", "r", "Enter")
    assert client.get("/api/play/1").json["fleet"] == {"size3": ["A1", "A2", "A3"], "size2": ["B1", "C1"]}
    browser.tab_to("#do-begin")
    browser.keys("Enter")
    browser.tab_to("#peek")
    browser.keys("Space")
    assert all(browser.texts(".own .cell"))
    browser.tab_to("button.cell")
    for way in (["Right"] * 3 + ["Down"] + ["Left"] * 3 + ["Down"]) * 2:
        browser.keys("Enter")
        if not browser.texts("#peek"):
            break
        browser.keys(way)
    browser.wait_for("h1", "won")
    browser.wait_for("#stage", "ccuracy")
    assert browser.fits()


def test_a_salvo_and_471_by_pointer(browser, site, client):
    client.post("/api/play", json={"rules": SMALL | {"turn": "salvo"}})
    browser.open(f"{site}/#play/1")
    browser.click("#do-random", "#do-begin", cell("A1"), cell("C3"), "#do-fire")
    assert len(browser.texts(".log li")) >= 3
    client.post("/api/play", json={"rules": SMALL | {"points": {}}})
    browser.open(f"{site}/#play/2")
    browser.click("#do-block", cell("D4"), "#do-end-turn")
    browser.wait_for("h1", "Round 2")


def test_a_run_is_live_and_leads_to_any_game(browser, site):
    games = run_tournament("hunt,random", 4, rules=Rules(**SMALL), jobs=1, report=False).path / "games.jsonl"
    lines = games.read_text().splitlines(keepends=True)
    games.write_text("".join(lines[:2]))
    browser.open(f"{site}/#runs")
    browser.click(".cards a")
    browser.wait_for("#unfinished", "2 of its games")
    games.write_text("".join(lines))
    browser.wait_for("#tables", "4 in all")
    browser.click("#shares a")
    browser.wait_for("#game", "Game 3")
    browser.press("#game", "End")
    browser.wait_for("#game :checked", "Game 3")
    assert browser.driver.current_url.endswith("game=0.3")
    assert all(browser.texts("#stage .cell"))
