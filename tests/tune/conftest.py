import pytest

from .tool import Tune


@pytest.fixture
def tune(tmp_path):
    return Tune(tmp_path)
