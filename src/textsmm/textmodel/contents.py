"""What a model file holds, and the checks that its parts agree. docs/model-file.md is the specification."""

import os
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from textsmm.corpus import Tokenizer
from textsmm.textmodel.archive import Arrays, damaged, read_archive, write_archive
from textsmm.textmodel.model import TextModel


class _ClassifierHeader(BaseModel):
    model_config = ConfigDict(extra="forbid")

    classes: list[str] = Field(min_length=2)
    postprocess: Literal["none", "unit", "sqrt"]


class _Header(BaseModel):
    model_config = ConfigDict(extra="forbid")

    estimator: dict[str, Any]
    classifier: _ClassifierHeader | None
    tokenizer: Tokenizer | None
    vocabulary: list[str] = Field(min_length=1)
    text_columns: list[str] = []  # since version 2


def save_model(model: TextModel, path: str | os.PathLike[str]) -> None:
    settings, weights = model.estimator.get_state()
    arrays = {f"estimator/{name}": array for name, array in weights.items()}
    classifier = None
    if model.classifier:
        arrays |= {f"classifier/{name}": array for name, array in model.classifier.arrays.items()}
        classifier = {"classes": model.classifier.classes, "postprocess": model.classifier.postprocess}
    header = {
        "estimator": settings,
        "classifier": classifier,
        "tokenizer": model.tokenizer and model.tokenizer.model_dump(),
        "text_columns": model.text_columns,
        "vocabulary": model.vocabulary,
    }
    write_archive(path, header, arrays)


def load_model(path: str | os.PathLike[str]) -> TextModel:
    fields, arrays = read_archive(path)
    try:
        return _rebuild(_Header.model_validate(fields), arrays)
    except ValidationError as error:
        problem = error.errors()[0]
        raise damaged(path, f"{'.'.join(map(str, problem['loc']))}: {problem['msg']}") from error
    except ValueError as error:
        raise damaged(path, error) from error


def _rebuild(header: _Header, arrays: Arrays) -> TextModel:
    from textsmm.smm import from_state
    from textsmm.textmodel.classifier import classifier_type

    estimator = from_state(header.estimator, _under("estimator/", arrays))
    model = TextModel(estimator, header.vocabulary, header.tokenizer, header.text_columns)
    if saved := header.classifier:
        weights = _under("classifier/", arrays)
        model.classifier = classifier_type(estimator)(estimator, saved.classes, saved.postprocess, weights)
    return model


def _under(folder: str, arrays: Arrays) -> Arrays:
    return {name.removeprefix(folder): array for name, array in arrays.items() if name.startswith(folder)}
