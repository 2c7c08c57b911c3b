"""Figures that others published. They are never results, and belong to one corpus each."""

from collections.abc import Mapping
from typing import NamedTuple

from textsmm.evaluation.records import ModelResult, Param

PAPER_CORPUS = "20newsgroups-paper"
PAPER = "Kesiraju, Burget, Szőke and Černocký (2016)"


class Quote(NamedTuple):
    """`kinds` and `params` say which of our models it may stand beside."""

    model: str
    accuracy: float | None = None
    nmi: float | None = None
    kinds: tuple[str, ...] = ()
    params: Mapping[str, Param] = {}

    def describes(self, result: ModelResult) -> bool:
        return result.kind in self.kinds and self.params.items() <= result.params.items()


def paper_smm(
    penalty: str, size: int = 100, accuracy: float | None = None, nmi: float | None = None
) -> Quote:
    model: dict[str, Param] = {"penalty": penalty, "n_components": size, "gamma": 10, "lam": 1e-4}
    rest = {"weighting": "counts", "classifier": "gaussian", "clustering": "kmeans", "postprocess": "none"}
    return Quote(f"{penalty.upper()} SMM, K = {size}", accuracy, nmi, ("smm",), {**model, **rest})


QUOTES = {
    PAPER_CORPUS: [
        paper_smm("l1", 100, 0.7546, 0.58),
        paper_smm("l2", 100, 0.7495, 0.52),
        paper_smm("l1", 1000, 0.7884),
        Quote("LDA", 0.75, 0.48, ("lda", "gibbs_lda")),
        Quote("NMF", None, 0.36, ("nmf",)),
        Quote("STC", 0.74, None, ("stc",)),
        Quote("DiscLDA", 0.80, None, ("disclda",)),
        Quote("MedSTC", 0.81, None, ("medstc",)),
        Quote("MGCTM", None, 0.61, ("mgctm",)),
    ],
    "20newsgroups-full": [
        Quote("P-SIF", 0.860),
        Quote("SCDV", 0.846),
        Quote("JoSE", None, 0.664),
        Quote("Doc2Vec", None, 0.630, ("doc2vec",)),
    ],
}
CREDITS = {
    PAPER_CORPUS: f"Quoted figures are from Tables 1 and 3 of {PAPER}, which takes those of its rivals from "
    "other papers, under other preprocessing.",
    "20newsgroups-full": "Quoted accuracies are from Gupta et al. (AAAI 2020), Table 4, whose word "
    "vectors also saw the test text. Quoted NMIs are from the slides of Meng et al., "
    "“Spherical Text Embedding”.",
}

# What the paper's Table 1 says of its rivals besides their accuracy.
RIVAL_SETTINGS = "LDA (K = 110), STC (K = 90), DiscLDA (supervised, K = 110), MedSTC (supervised, K = 100)"
GAMMAS = (1e-4, 1.0, 10.0, 100.0, 1000.0)
TABLE_2 = {
    ("l2", "nmi"): (0.50, 0.49, 0.49, 0.50, 0.52),
    ("l1", "nmi"): (0.56, 0.57, 0.58, 0.58, 0.45),
    ("l1", "sparsity"): (0.002, 0.036, 0.220, 0.535, 0.788),
}
TABLE_4 = (
    "acceleration suspension wagon tires chevy",
    "preferably architecture databases publisher blvd",
    "scotia sluggo compuserv nursery pruden",
    "autoexec windows exe icons ini",
    "xlib widget parameter openwindows xview",
    "sale packaging obo shipping cod",
    "waco atf fbi convicted koresh",
    "sacred worship christianity atheist prophet",
    "physicians patients therapy infection diagnosed",
    "income socialism abortion welfare cramer",
    "murders criminals firearm handguns criminal",
    "privacy encryption denning clipper crypto",
    "rbi dodgers hitters pitcher pitching",
    "israeli lebanon occupied palestinians palestinian",
    "compute algorithms polygon shareware surfaces",
    "spacecraft lunar moon exploration orbit",
    "resistor amplifier resistors volt voltage",
    "hockey potvin leafs nhl playoff",
    "nubus quadra meg slots adapter",
    "zx bikes motorcycle riding bike",
)
