"""The tables and the plot that set SMM beside its peers."""

from matplotlib.figure import Figure

from benchmarks.common import ROOT, Corpora, in_new_process, table
from benchmarks.peers import PEERS, Measurement, measure
from textsmm.files import atomic_path

PAPER_SMM = "SMM, the paper's L1 settings"
# The share of their usual passes that the peers get. Ten times the documents need a tenth of them.
EFFORTS = {"20NG paper": 1.0, "API docs": 1.0, "Stack Overflow": 0.5, "IMDB": 0.1}
HEADER = ["Fit, s", "Embedded a second", "Memory added, MB", "Peak, MB", "Accuracy", "NMI"]


def _cells(found: Measurement) -> list[str]:
    return [
        format(value, form)
        for value, form in zip(found, (".1f", ",.0f", ".0f", ".0f", ".1f", ".3f"), strict=True)
    ]


def _plot(measurements: dict[str, Measurement]) -> None:
    figure = Figure(figsize=(10, 4), layout="constrained")
    scores = {"accuracy": "Accuracy, %", "nmi": "Clustering, NMI"}
    for axes, (score, label) in zip(figure.subplots(1, 2), scores.items(), strict=True):
        for name, each in measurements.items():
            style = {"marker": "*", "s": 220} if name == "SMM" else {"s": 55}
            axes.scatter(each.fit_seconds, getattr(each, score), label=name, **style)
        axes.set(xscale="log", xlabel="Fit, seconds", ylabel=label)
        axes.set_xticks([1, 3, 10, 30, 100], ["1", "3", "10", "30", "100"])
        axes.margins(y=0.12)
        axes.grid(alpha=0.3)
    figure.suptitle("20 Newsgroups, 100 dimensions")
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=4, frameon=False)
    with atomic_path(ROOT / "docs" / "figures" / "quality-against-time.png") as draft:
        figure.savefig(draft, dpi=90)


def _measure_all(corpora: Corpora, corpus: str) -> dict[str, Measurement]:
    found = {}
    for name in PEERS:
        if name != PAPER_SMM or corpus == "20NG paper":
            found[name] = in_new_process(measure, corpora, corpus, name, 100, EFFORTS[corpus])
            print(corpus, name, *_cells(found[name]), flush=True)
    return found


def peers(corpora: Corpora) -> str:
    found = _measure_all(corpora, "20NG paper")
    _plot(found)
    smm, lda = found["SMM"], found["gensim LDA"]
    ratios = [
        ["Fit, against gensim LDA", lda.fit_seconds / smm.fit_seconds],
        ["Fit, against gensim Doc2Vec", found["gensim Doc2Vec"].fit_seconds / smm.fit_seconds],
        ["Embedding, against gensim LDA", smm.documents_per_second / lda.documents_per_second],
        ["Fit at the paper's settings, against gensim LDA", lda.fit_seconds / found[PAPER_SMM].fit_seconds],
    ]
    return "\n\n".join(
        [
            table(["SMM on 20NG paper", "Times as fast"], [[what, f"{x:.1f}"] for what, x in ratios]),
            table(["Model", *HEADER], [[name, *_cells(each)] for name, each in found.items()]),
            "![Accuracy and NMI against fit time](figures/quality-against-time.png)",
        ]
    )


def other_corpora(corpora: Corpora) -> str:
    found = {corpus: _measure_all(corpora, corpus) for corpus in EFFORTS if corpus != "20NG paper"}
    rows = [[corpus, name, *_cells(each)] for corpus in found for name, each in found[corpus].items()]
    return table(["Corpus", "Model", *HEADER], rows)


def dimensions(corpora: Corpora) -> str:
    cases = [(size, name) for size in (50, 400, 1000) for name in ("SMM", "TruncatedSVD")]
    rows = [
        [size, name, *_cells(in_new_process(measure, corpora, "20NG paper", name, size))]
        for size, name in cases
    ]
    return table(["K", "Model", *HEADER], rows)
