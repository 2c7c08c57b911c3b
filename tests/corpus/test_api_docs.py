"""The cache of the built-in corpus never changes what is read."""

import platformdirs
import pytest

from textsmm.corpus import api_docs as module


def write(source, word):
    source.write_text(f'def f():\n    """{" ".join([word] * 60)}"""\n', encoding="utf-8")


def read():
    return [(record.id, record.text.split()[0], record.label) for record in module.api_docs()]


@pytest.fixture
def source(tmp_path, monkeypatch):
    (tmp_path / "orchard" / "trees").mkdir(parents=True)
    (tmp_path / "orchard" / "__init__.py").touch()
    write(source := tmp_path / "orchard" / "trees" / "fruit.py", "pêche")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(module, "API_PACKAGES", {"orchard": "trees"})
    monkeypatch.setattr(platformdirs, "user_cache_path", lambda name: tmp_path / "cache")
    return source


PEACH = [("orchard.trees.fruit.f", "pêche", "trees")]


def test_a_second_reading_parses_nothing(source, monkeypatch):
    assert read() == PEACH
    monkeypatch.delattr(module, "_parse")
    assert read() == PEACH


def test_an_upgrade_is_noticed(source):
    assert read() == PEACH
    write(source, "pear")
    assert read() == [("orchard.trees.fruit.f", "pear", "trees")]
    source.unlink()
    assert read() == []


@pytest.mark.parametrize("damage", [b"", b'{"a', b"\xff\x00\xfe", b"[]", b"null"])
def test_a_damaged_cache_is_replaced(source, tmp_path, damage):
    read()
    whole = (cache := tmp_path / "cache" / "api-docs.json").read_bytes()
    cache.write_bytes(damage)
    assert read() == PEACH
    assert cache.read_bytes() == whole


def test_no_cache_is_needed(source, tmp_path):
    (tmp_path / "cache").touch()
    assert read() == read() == PEACH
