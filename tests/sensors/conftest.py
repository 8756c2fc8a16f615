import sys
from pathlib import Path

import pytest

sys.path.append(str(Path(__file__).parent))  # For `rooms`.


@pytest.fixture
def office():
    return Path(__file__).parents[2] / "data" / "mapping" / "office.txt"
