import numpy as np
import pytest

from textsmm import TextModel

THEMES = {
    "sport": "rugby tour match team goal coach league season player stadium",
    "money": "bank shares profit market price trade loan interest stocks bond",
    "space": "rocket orbit moon launch planet crew shuttle station probe star",
}
FILLERS = ["the", "of", "and", "in", "to", "with"]


@pytest.fixture(scope="session")
def texts():
    """Ninety documents of three themes in turn, then an empty one and one on Pompeii."""
    random = np.random.default_rng(0)
    pools = [words.split() + FILLERS for words in THEMES.values()]
    themed = [" ".join(random.choice(pools[row % 3], random.integers(8, 30))) for row in range(90)]
    return [*themed, "", "The ruins of Pompeii lie in the shadow of a volcano"]


@pytest.fixture(scope="session")
def model(texts):
    return TextModel.fit(texts, n_components=4)
