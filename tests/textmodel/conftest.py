from functools import cache

import numpy as np
import pytest

import textsmm

THEMES = {
    "money": "bank bond credit debt fund loan market price stock tax",
    "pets": "bark cat collar dog fur kitten leash paw puppy vet",
    "space": "comet galaxy launch moon orbit planet probe rocket star telescope",
}
FILLER = "the of and to in is that it for with"


@pytest.fixture(scope="session")
def themes():
    return {label: words.split() for label, words in THEMES.items()}


@pytest.fixture(scope="session")
def corpus(themes):
    """Ninety texts, each of eight words of its theme and six of filler, and their labels."""
    random = np.random.default_rng(0)
    labels = list(themes) * 30
    words = [[*random.choice(themes[label], 8), *random.choice(FILLER.split(), 6)] for label in labels]
    return [" ".join(text) for text in words], labels


@pytest.fixture(scope="session")
def fitted(corpus):
    """The model of each kind, fitted once."""
    return cache(lambda kind: textsmm.TextModel.fit(*corpus, estimator=getattr(textsmm, kind)(4)))


@pytest.fixture(params=["SMM", "BayesianSMM", "SupervisedSMM"])
def any_model(request, fitted):
    return fitted(request.param)


@pytest.fixture
def model(fitted):
    return fitted("SMM")
