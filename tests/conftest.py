from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def shared_data():
    """The folder of real corpora beside the checkout."""
    folder = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("needs the corpora in ../shared/data")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SCIKIT_LEARN_DATA", str(folder / "sklearn"))
        yield folder
