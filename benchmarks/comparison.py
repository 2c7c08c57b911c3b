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


def _plot(found: dict[str, dict[str, Measurement]]) -> None:
    figure = Figure(figsize=(10, 6.5), layout="constrained")
    for axes, (corpus, measurements) in zip(figure.subplots(2, 2).flat, found.items(), strict=True):
        for name, each in measurements.items():
            style = {"color": f"C{list(PEERS).index(name)}", "marker": "*" if name == "SMM" else "o"}
            axes.scatter(each.fit_seconds, each.accuracy, s=220 if name == "SMM" else 55, label=name, **style)
        axes.set(title=corpus, xscale="log", xlabel="Fit, seconds", ylabel="Accuracy, %")
        axes.xaxis.set_major_formatter("{x:g}")
        axes.xaxis.set_minor_formatter("")
        axes.set_xticks([0.1, 0.3, 1, 3, 10, 30, 100])
        axes.margins(y=0.12)
        axes.grid(alpha=0.3)
    figure.legend(
        *figure.axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=4, frameon=False
    )
    with atomic_path(ROOT / "docs" / "figures" / "quality-against-time.png") as draft:
        figure.savefig(draft, dpi=90)


def peers(corpora: Corpora) -> str:
    found: dict[str, dict[str, Measurement]] = {}
    for corpus, effort in EFFORTS.items():
        corpora[corpus]
        names = [name for name in PEERS if name != PAPER_SMM or corpus == "20NG paper"]
        found[corpus] = {name: in_new_process(measure, corpora, corpus, name, 100, effort) for name in names}
        print(corpus, found[corpus], flush=True)
    _plot(found)
    paper = found["20NG paper"]
    smm, lda = paper["SMM"], paper["gensim LDA"]
    ratios = [
        ["Fit, against gensim LDA", lda.fit_seconds / smm.fit_seconds],
        ["Fit, against gensim Doc2Vec", paper["gensim Doc2Vec"].fit_seconds / smm.fit_seconds],
        ["Embedding, against gensim LDA", smm.documents_per_second / lda.documents_per_second],
        [
            "Fit at the paper's L1 settings, against gensim LDA",
            lda.fit_seconds / paper[PAPER_SMM].fit_seconds,
        ],
    ]
    rows = [
        [corpus, name, *_cells(each)] for corpus, models in found.items() for name, each in models.items()
    ]
    return "\n\n".join(
        [
            table(
                ["SMM on 20NG paper, K = 100", "Times as fast"], [[what, f"{x:.1f}"] for what, x in ratios]
            ),
            "![Accuracy against fit time on four corpora](figures/quality-against-time.png)",
            table(["Corpus", "Model", *HEADER], rows),
        ]
    )


def dimensions(corpora: Corpora) -> str:
    corpora["20NG paper"]
    cases = [(size, name) for size in (50, 400, 1000) for name in ("SMM", "TruncatedSVD")]
    rows = [
        [size, name, *_cells(in_new_process(measure, corpora, "20NG paper", name, size))]
        for size, name in cases
    ]
    return table(["K", "Model", *HEADER], rows)
