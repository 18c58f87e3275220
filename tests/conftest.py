from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def samples():
    """The public sample files, which lie beside the checkout and not in it."""
    folder = Path(__file__).parents[2] / "shared" / "samples"
    if not folder.is_dir():
        pytest.skip("../shared/samples is not here")
    return folder
