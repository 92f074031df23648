import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("repeatable", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("repeatable")


@pytest.fixture(scope="session")
def real_data():
    """The folder of public data sets, which the repository does not carry."""
    folder = os.environ.get("MEDIADIET_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("MEDIADIET_DATA does not name the folder of real data")
    return Path(folder)
