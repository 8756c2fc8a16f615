import io
import os
import random
import shlex
from pathlib import Path
from types import SimpleNamespace

import pytest
from browsing import Page, start_chromium
from hypothesis import HealthCheck, settings

from battlebayes.cli import main
from battlebayes.support import seeds

DATA = Path(__file__).parents[1] / "data"
FRESH = random.Random(1)
seeds.secrets = SimpleNamespace(randbits=FRESH.getrandbits)
os.environ["MPLBACKEND"] = "agg"
settings.register_profile(
    "quick",
    max_examples=60,
    deadline=None,
    derandomize=True,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("quick")


def _no_skipping_under_ci(report):
    if os.environ.get("CI") and report.skipped:
        report.outcome, report.longrepr = "failed", f"no test may skip under CI: {report.longrepr}"
    return report


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return _no_skipping_under_ci((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return _no_skipping_under_ci((yield))


@pytest.fixture(autouse=True)
def same_fresh_seeds():
    """Fresh seeds differ from each other, but not from one run of a test or a wider fixture to the next."""
    FRESH.seed(0)
    yield
    FRESH.seed(1)


@pytest.fixture(autouse=True, scope="session")
def own_cache(tmp_path_factory):
    """Equilibria are solved afresh, and nothing is left in the home folder."""
    os.environ["XDG_CACHE_HOME"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture
def shared_data():
    """The outside data sets, which are not part of the project."""
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the reference data is not at ../shared/data")
    return folder


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    """Run a command line in an empty folder. Return what it printed, or the message that it failed with."""
    monkeypatch.chdir(tmp_path)

    def command(line, typed="", status=0):
        monkeypatch.setattr("sys.stdin", io.StringIO(typed))
        with pytest.raises(SystemExit) as stop:
            main(shlex.split(line.format(moves=DATA / "moves.csv", layouts=DATA / "layouts.csv")))
        if isinstance(stop.value.code, str):
            return stop.value.code
        printed = capsys.readouterr()
        assert (stop.value.code or 0) == status, printed.out + printed.err
        return printed.out + printed.err * bool(status)

    return command


@pytest.fixture(scope="session")
def chromium():
    with start_chromium() as driver:
        yield driver


@pytest.fixture(params=["phone", "laptop"])
def browser(chromium, request):
    """At each of two sizes. The page must raise no error."""
    yield (page := Page(chromium, request.param))
    assert page.errors() == []


@pytest.fixture
def write(tmp_path):
    def write(text, name="input.csv"):
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return tmp_path / name

    return write
