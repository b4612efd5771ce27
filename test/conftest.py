import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """The folder of public data sets."""
    if not os.environ.get("IR_DATA"):
        pytest.skip("set IR_DATA to the folder of public data sets (docs/development.md)")
    return Path(os.environ["IR_DATA"])
