"""The kinds of model: what one offers, and each by its name in `params.yaml`."""

from collections.abc import Iterator, Mapping
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from textsmm.models.base import Model

_CLASSES = {
    "smm": "models.smm:SMMModel",
    "bayesian_smm": "models.smm:BayesianModel",
    "supervised_smm": "models.smm:SupervisedModel",
    "lda": "baselines.lda:LDA",
    "nmf": "baselines.nmf:NMF",
    "lsa": "baselines.lsa:LSA",
    "tfidf": "baselines.tfidf:TfIdf",
    "plsa": "baselines.plsa:PLSA",
    "gibbs_lda": "baselines.gibbs_lda:GibbsLDA",
    "doc2vec": "baselines.doc2vec:Doc2Vec",
    "pretrained": "baselines.pretrained:Pretrained",
    "stc": "baselines.stc:STC",
    "medstc": "baselines.medstc:MedSTC",
    "disclda": "baselines.disclda:DiscLDA",
    "mgctm": "baselines.mgctm:MGCTM",
    "ngram_lm": "baselines.ngram_lm:NgramLM",
    "ppca": "baselines.ppca:PPCA",
    "lstm": "baselines.lstm:LSTM",
    "fasttext": "baselines.fasttext:FastText",
}


class _Kinds(Mapping[str, "type[Model[Any]]"]):
    """Imports a kind when it is asked for, so that loading one model pays for no other."""

    def __getitem__(self, name: str) -> "type[Model[Any]]":
        kind: type[Model[Any]] = resolve_name(f"textsmm.{_CLASSES[name]}")
        return kind

    def __iter__(self) -> Iterator[str]:
        return iter(_CLASSES)

    def __len__(self) -> int:
        return len(_CLASSES)


KINDS = _Kinds()


def name_of(kind: type) -> str:
    return next(name for name, path in _CLASSES.items() if path.endswith(f":{kind.__name__}"))
