import os
import shutil
from pathlib import Path

import pytest
from hypothesis import settings
from voices import hum

import prosodyfe

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """The folder of real corpora."""
    if not os.environ.get("PROSODYFE_DATA"):
        pytest.skip("set PROSODYFE_DATA to run the tests on real data")
    return Path(os.environ["PROSODYFE_DATA"])


@pytest.fixture(scope="session")
def english():
    return prosodyfe.Frontend("en")


@pytest.fixture(scope="session")
def humming():
    """A front end whose voice is a monotone, and which emphasises only what is marked."""
    return prosodyfe.Frontend(engine=hum, focus="marks", regressor="none")


@pytest.fixture(scope="session")
def espeak():
    if not shutil.which("espeak-ng"):
        pytest.skip("espeak-ng is not installed")
    return prosodyfe.Frontend(engine="espeak")
