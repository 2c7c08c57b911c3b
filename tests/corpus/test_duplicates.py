from itertools import combinations, pairwise

import numpy as np
import pandas as pd
import pytest

from textsmm import find_duplicates
from textsmm.corpus import Corpus
from textsmm.errors import InputError


def planted(length, n=300):
    """Documents of Zipf's words, and after them a copy of each with a tenth of its words replaced."""
    random, odds = np.random.default_rng(length), 1 / np.arange(1, 5001)
    originals = random.choice(5000, (n, length), p=odds / odds.sum())
    copies = originals.copy()
    for copy in copies:
        copy[random.choice(length, length // 10, replace=False)] = random.integers(5000, size=length // 10)
    return [" ".join(f"w{word}" for word in row) for row in (*originals, *copies)]


@pytest.mark.parametrize("length", [10, 40, 400])
def test_planted_pairs_are_found_and_no_others(length):
    pairs = [pair for group in find_duplicates(planted(length)).groups for pair in combinations(group, 2)]
    assert len(pairs) >= 294 and all(right - left == 300 for left, right in pairs)


def test_the_similarity_is_the_share_of_pairs_and_the_threshold_holds():
    texts = planted(30, 50)
    shingles = [set(pairwise(["", *text.split(), ""])) for text in texts]
    share = np.array(
        [len(a & b) / max(len(a), len(b)) for a, b in zip(shingles, shingles[50:], strict=False)]
    )
    assert 0 < (share >= 0.82).sum() < 50
    np.testing.assert_allclose(
        find_duplicates(texts, 0.82).similarity[:50], share * (share >= 0.82), rtol=1e-6
    )


def test_exact_copies_empty_texts_and_scripts_without_spaces():
    chinese = "今天上午北京大学举行了隆重的开学典礼欢迎新同学"
    texts = [
        "",
        "Hello, world",
        "",
        "?",
        "hello world!",
        "Hello, world",
        chinese,
        chinese.replace("上", "下"),
        "!",
    ]
    found = find_duplicates(texts)
    assert found.group.tolist() == [0, 1, 0, 0, 1, 1, 2, 2, 0]
    assert np.flatnonzero(found.exact).tolist() == [1, 5]


def test_thousands_of_variants_of_one_text_make_one_group_from_few_comparisons(monkeypatch):
    from textsmm.corpus import duplicates

    compared, compare = [], duplicates._similarities
    monkeypatch.setattr(
        duplicates, "_similarities", lambda *a: (compared.append(a[1].shape[1]), compare(*a))[1]
    )
    found = find_duplicates(
        f"your order {n} has been sent and should be with you in a few days" for n in range(3000)
    )
    assert (found.group == 1).all() and compared[0] <= 40 * 3000


def test_texts_as_programs_hold_them():
    series = pd.Series(["the same text", None, "the same text"], name="body")
    for texts in (series, series.to_frame(), Corpus(list("abc"), series.fillna("").tolist(), [None] * 3)):
        assert find_duplicates(texts).group.tolist() == [1, 0, 1]


def test_bad_input():
    assert find_duplicates(["only one"]).groups == find_duplicates(["", ""]).groups == []
    for arguments in (
        [[]],
        ["text"],
        [{"text": ["a", "a"]}],
        [["a", None]],
        [["a"], 0.2],
        [["a"], float("nan")],
    ):
        with pytest.raises(InputError):
            find_duplicates(*arguments)
