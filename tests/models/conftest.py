import numpy as np
import pytest

from textsmm.corpus import Documents, Tokenizer, Vectorizer

THEMES = [
    "goal match team coach league score player season striker referee",
    "bread flour oven butter recipe sugar dough bake salt kitchen",
    "planet orbit rocket comet galaxy moon telescope star launch astronaut",
]
COMMON = "the and of people time year thing way day world"


@pytest.fixture(scope="session")
def planted():
    """150 documents of three classes, each mostly on its own theme. The last word is never used."""
    rng = np.random.default_rng(0)
    vocabulary, labels = " ".join([*THEMES, COMMON, "unseen"]).split(), np.arange(150) % 3
    weights = np.hstack([np.repeat(np.eye(3), 10, axis=1) + 0.03, np.full((3, 10), 0.5)])
    weights /= weights.sum(axis=1, keepdims=True)
    texts = [" ".join(rng.choice(vocabulary[:-1], rng.integers(20, 50), p=weights[y])) for y in labels]
    return Documents(
        Vectorizer(Tokenizer(), vocabulary).transform(texts), texts, labels, vocabulary, Tokenizer()
    )


@pytest.fixture(scope="session")
def written(planted):
    """Makes documents from texts, with the planted vocabulary."""

    def documents(texts, labels=None):
        counts = Vectorizer(planted.tokenizer, planted.vocabulary).transform(texts)
        return Documents(counts, texts, labels, planted.vocabulary, planted.tokenizer)

    return documents


@pytest.fixture(scope="session")
def network_folder(planted, tmp_path_factory):
    """A stand-in for a pretrained model: a folder whose network gives each token a one-hot state."""
    tokenizers = pytest.importorskip("tokenizers")
    onnx = pytest.importorskip("onnx")
    folder, size = tmp_path_factory.mktemp("network"), len(planted.vocabulary)
    ids = {word: number for number, word in enumerate(planted.vocabulary)}
    tokenizer = tokenizers.Tokenizer(tokenizers.models.WordLevel(ids, unk_token="unseen"))
    tokenizer.pre_tokenizer = tokenizers.pre_tokenizers.Whitespace()
    tokenizer.save(str(folder / "tokenizer.json"))
    network = onnx.parser.parse_model(
        f"""<ir_version: 8, opset_import: ["": 17]>
        lookup (int64[1, N] input_ids) => (float[1, N, {size}] states) {{
            states = Gather(table, input_ids)
        }}"""
    )
    network.graph.initializer.append(onnx.numpy_helper.from_array(np.eye(size, dtype=np.float32), "table"))
    (folder / "onnx").mkdir()
    onnx.save(network, folder / "onnx" / "model_quantized.onnx")
    return folder
