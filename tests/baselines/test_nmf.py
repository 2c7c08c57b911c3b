import gensim.models
import numpy as np
from scipy import sparse

from textsmm.baselines.nmf import NMF
from textsmm.corpus import Documents


def test_the_first_update_sees_every_class_of_a_sorted_corpus(monkeypatch):
    first_batches, real = [], gensim.models.Nmf

    def watched(corpus, **options):
        first_batches.append(corpus[:, : options["chunksize"]])
        return real(corpus, **options)

    monkeypatch.setattr(gensim.models, "Nmf", watched)
    counts = sparse.csr_matrix(np.repeat(np.eye(3, dtype=np.float32), 100, axis=0))
    NMF(n_components=2, passes=1).fit(Documents(counts, vocabulary=["ant", "bee", "cow"]))
    assert first_batches[0].shape[1] < 100 and first_batches[0].getnnz(axis=1).all()
