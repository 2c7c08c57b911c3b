"""Any file of seeds gives classes with their words, or one line that names the cause."""

import os
import random

import pytest

from textsmm.models.seed_words import read_seeds

SAMPLE = (
    b'%YAML 1.2\n---\nsport: &a [goal, "own\\u0020goal"]\nball: *a\n? money\n: - bank # a\n  - >\n    tax\n'
)
PIECES = [
    *(bytes([sign]) for sign in b"[]{}:,-?&*!|>%\"'#\n \t\0\xff9"),
    b"\\U99999999",
    b"<<",
    b"!!set ",
    b"",
]


def aliased(n_words, n_classes):
    words = ", ".join(f"w{n}" for n in range(n_words))
    return f"a: &a [{words}]\n" + "".join(f"c{n}: *a\n" for n in range(n_classes))


@pytest.mark.parametrize(
    ("written", "cause"),
    [
        ("a: [x]\n? [[b]]\n: [y]", "is not YAML"),
        ('a: ["\\U99999999"]', "is not YAML"),
        ("%YAML 1.9\n---\na: [x]", "is not YAML"),
        ("- " * 1000 + "x", "is not YAML"),
        ("a: &a [*a]", "needs a list of words"),
        (
            "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60)),
            "needs a list",
        ),
        (aliased(400, 400), "over 100,000 seeds"),
        ('a: [x]\n"a ": [y]', "'a' is blank or comes twice"),
        ('"": [x]', "'' is blank"),
    ],
    ids=range(9),
)
def test_a_bad_file_is_named_with_the_cause(tmp_path, written, cause):
    (path := tmp_path / "seeds.yaml").write_text(written)
    with pytest.raises(ValueError, match=rf"seeds\.yaml: .*{cause}"):
        read_seeds(path)


def test_a_large_file_is_refused_unread(tmp_path):
    (path := tmp_path / "seeds.yaml").touch()
    os.truncate(path, 10**11)
    with pytest.raises(ValueError, match="over 1 MB"):
        read_seeds(path)


def test_damaged_files(tmp_path):
    chance, path, outcomes = random.Random(0), tmp_path / "seeds.yaml", set()
    for _ in range(10 * int(os.environ.get("FUZZ_ROUNDS", "40"))):
        content = bytearray(SAMPLE)
        for _ in range(chance.randint(1, 3)):
            start = chance.randrange(len(content))
            content[start : start + chance.choice([0, 1, 1, 5])] = chance.choice(PIECES)
        path.write_bytes(content)
        try:
            outcomes.add(all(name and words for name, words in read_seeds(path).items()))
        except ValueError as error:
            assert "\n" not in str(error)
            outcomes.add("refused")
    assert outcomes == {True, "refused"}


@pytest.mark.parametrize("comma", ["; ", "，", "、"])
def test_other_commas_part_seeds_too(comma):
    assert read_seeds({"sport": f"足球{comma}own goal"}) == {"sport": ["足球", "own goal"]}
