import shutil

import numpy as np
import pytest

from textsmm.baselines.pretrained import Pretrained
from textsmm.errors import InputError

pytest.importorskip("tokenizers")


@pytest.mark.parametrize(("pooling", "expected"), [("mean", [1 / 3, 2 / 3, 0]), ("cls", [1, 0, 0])])
def test_states_are_pooled_over_the_first_tokens(network_folder, written, pooling, expected):
    documents = written(["goal match match team"])
    model = Pretrained(model=str(network_folder), max_tokens=3, pooling=pooling).fit(documents)
    np.testing.assert_allclose(model.transform(documents)[0, :3], expected, rtol=1e-6)


def test_a_folders_files_are_listed_for_the_pipeline_to_watch(network_folder):
    files = {file for file in network_folder.rglob("*") if file.is_file()}
    assert set(Pretrained(model=str(network_folder)).pretrained_files()) == files
    assert not Pretrained().pretrained_files()


def test_a_missing_or_damaged_file_is_named(network_folder, planted, tmp_path):
    with pytest.raises(InputError, match=r"has no tokenizer\.json"):
        Pretrained(model=str(tmp_path)).fit(planted)
    shutil.copy(network_folder / "tokenizer.json", tmp_path)
    (tmp_path / "cut.onnx").write_bytes(b"not a network")
    with pytest.raises(InputError, match=r"cannot run.*cut\.onnx"):
        Pretrained(model=str(tmp_path), file="cut.onnx").fit(planted)


def test_a_failed_download_says_what_to_do(planted, monkeypatch):
    def offline(*_):
        raise ConnectionError

    monkeypatch.setattr("huggingface_hub.hf_hub_download", offline)
    with pytest.raises(InputError, match="set `model` to a folder"):
        Pretrained().fit(planted)


@pytest.mark.slow
def test_the_default_model_knows_a_paraphrase(written):
    documents = written(["A doctor treats the sick.", "Physicians care for patients.", "The tide is out."])
    vectors = Pretrained().fit(documents).transform(documents)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    assert vectors.shape == (3, 384)
    assert vectors[0] @ vectors[1] > 0.3 + vectors[0] @ vectors[2]
