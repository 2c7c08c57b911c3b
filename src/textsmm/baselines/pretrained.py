"""A pretrained sentence embedding on ONNX Runtime. It learns nothing from the corpus."""

import os
from pathlib import Path
from typing import Literal

import numpy as np
from pydantic import Field

from textsmm.errors import InputError
from textsmm.models.base import Array, Callback, Documents, Model
from textsmm.models.settings import Settings

# Tokenising stops at max_tokens, but only after it has read all that it was given.
_CHARACTERS_PER_TOKEN = 50


class PretrainedSettings(Settings):
    model: str = "Xenova/all-MiniLM-L6-v2"
    file: str = "onnx/model_quantized.onnx"
    max_tokens: int = Field(default=256, ge=3)
    pooling: Literal["mean", "cls"] = "mean"


class Pretrained(Model[PretrainedSettings]):
    settings_class = PretrainedSettings
    pretrained = needs_texts = True
    extra = "pretrained"
    trials = ({}, {"max_tokens": 128}, {"max_tokens": 64}, {"pooling": "cls"})
    tuning_documents = 1000

    def pretrained_files(self) -> list[Path]:
        folder = Path(self.settings.model).expanduser()
        return [folder / "tokenizer.json", folder / self.settings.file] if folder.is_dir() else []

    def _fit(self, documents: Documents, callback: Callback) -> None:
        self._texts(documents)
        # Both libraries read these when they are first imported.
        os.environ["ORT_DISABLE_TELEMETRY"] = os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
        import onnxruntime
        from tokenizers import Tokenizer, Truncation

        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # the cores take a text each
        options.log_severity_level = 4  # failures are raised, and need no second report
        vocabulary, network = self._locate("tokenizer.json"), self._locate(self.settings.file)
        try:
            tokenizer = Tokenizer.from_file(vocabulary)
            tokenizer.padding, tokenizer.truncation = None, Truncation(self.settings.max_tokens)
            self._tokenizer = tokenizer.compile()
            self._session = onnxruntime.InferenceSession(network, options, providers=["CPUExecutionProvider"])
            self._size = len(self._embed("a " * self.settings.max_tokens))
        except Exception as error:  # neither library has a narrower class
            raise InputError(
                f"cannot run {network} with max_tokens {self.settings.max_tokens}: "
                + str(error).partition("\n")[0]
            ) from error

    def transform(self, documents: Documents) -> Array:
        from joblib import Parallel, delayed

        # One text a call: nothing is spent on padding, and a quantised network's scales ignore other texts.
        jobs = (delayed(self._embed)(text) for text in self._texts(documents))
        return np.array(Parallel(n_jobs=-1, require="sharedmem")(jobs), np.float32).reshape(-1, self._size)

    def _embed(self, text: str) -> Array:
        if not text.strip():
            return np.zeros(self._size)
        ids = np.array(
            [self._tokenizer.encode(text.strip()[: _CHARACTERS_PER_TOKEN * self.settings.max_tokens]).ids]
        )
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        states = self._session.run(
            None, {entry.name: inputs[entry.name] for entry in self._session.get_inputs()}
        )[0][0]
        return np.asarray(states.mean(axis=0) if self.settings.pooling == "mean" else states[0])

    def _locate(self, name: str) -> str:
        model = self.settings.model
        folder = Path(model).expanduser()
        if folder.is_dir():
            if not (folder / name).is_file():
                raise InputError(f"the model folder {model} has no {name}")
            return str(folder / name)
        from huggingface_hub import hf_hub_download

        try:
            return str(hf_hub_download(model, name))
        except (OSError, ValueError) as error:
            raise InputError(
                f"{model} is no folder, and its {name} could not be fetched from the model hub "
                f"({type(error).__name__}): check the name and the network, or set `model` to a folder"
            ) from error
