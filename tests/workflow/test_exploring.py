from textsmm.report.ranking import by_validation


def test_the_best_model_with_dense_vectors_gets_the_explorer(project):
    tfidf = {"kind": "tfidf", "classifier": "naive_bayes"}
    models = {
        "tfidf": tfidf,
        "poor": {"kind": "lsa", "n_components": 1},
        "nmf": {"kind": "nmf", "n_components": 4},
    }
    results = project.set(models=models).run("report").results()
    assert [result.name for result in by_validation(list(results.values()))] == ["tfidf", "nmf", "poor"]
    assert "by the topics of nmf, open" in (project / "reports/report.html").read_text(encoding="utf-8")
    assert "150 documents in" in (project / "reports/explorer.html").read_text(encoding="utf-8")

    project.set(models={"tfidf": tfidf}).run("report")
    assert "explorer.html" not in (project / "reports/report.html").read_text(encoding="utf-8")
    assert "No model of this run has vectors" in (project / "reports/explorer.html").read_text()
