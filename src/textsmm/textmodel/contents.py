"""What a model file holds, and the checks that its parts agree. docs/model-file.md is the specification."""

import os
from dataclasses import replace
from typing import Any, NamedTuple

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from textsmm.classifiers import CLASSIFIERS, Classifier
from textsmm.corpus import Reading, Tokenizer
from textsmm.errors import InputError
from textsmm.models import KINDS, name_of
from textsmm.models.base import Model
from textsmm.textmodel.archive import Arrays, damaged, read_archive, write_archive
from textsmm.textmodel.inputs import LabelType
from textsmm.textmodel.migration import migrate
from textsmm.topics import TopicModel, state


class Contents(NamedTuple):
    """The parts of a `TextModel`, by its names for them."""

    kind: Model[Any]
    vocabulary: list[str]
    tokenizer: Tokenizer | None
    reading: Reading
    classifier: Classifier | None
    label_type: LabelType
    topics: TopicModel | None


class _ClassifierHeader(BaseModel):
    model_config = ConfigDict(extra="forbid")

    name: str
    classes: list[str] = Field(min_length=2)
    settings: dict[str, Any]


class _Header(BaseModel):
    """A section with a default may be absent."""

    model_config = ConfigDict(extra="forbid")

    kind: str
    estimator: dict[str, Any]
    classifier: _ClassifierHeader | None = None
    label_type: LabelType = "str"
    topics: state.TopicsHeader | None = None
    topics_estimator: dict[str, Any] | None = None
    reading: Reading = Reading()
    tokenizer: Tokenizer | None
    vocabulary: list[str] = Field(min_length=1)


def write_contents(contents: Contents, path: str | os.PathLike[str]) -> None:
    facts, weights = contents.kind.get_state()
    arrays, described = _into("estimator/", weights), None
    if classifier := contents.classifier:
        arrays |= _into("classifier/", classifier.arrays)
        described = {"name": classifier.name, "classes": classifier.classes, "settings": classifier.settings}
    header = {
        "kind": name_of(type(contents.kind)),
        "estimator": facts,
        "classifier": described,
        "label_type": contents.label_type,
        "reading": contents.reading.model_dump(mode="json"),
        "tokenizer": contents.tokenizer and contents.tokenizer.model_dump(),
        "vocabulary": contents.vocabulary,
    }
    if contents.topics:
        header["topics"], parts = state.get_state(contents.topics)
        arrays |= _into("topics/", parts)
        if contents.topics.own_kind:
            header["topics_estimator"], weights = contents.topics.own_kind.get_state()
            arrays |= _into("topics_estimator/", weights)
    write_archive(path, header, arrays)


def read_contents(path: str | os.PathLike[str]) -> Contents:
    version, fields, arrays = read_archive(path)
    try:
        return _rebuild(_Header.model_validate(migrate(fields, arrays) if version < 3 else fields), arrays)
    except ValidationError as error:
        problem = error.errors()[0]
        raise damaged(path, f"{'.'.join(map(str, problem['loc']))}: {problem['msg']}") from error
    except KeyError as error:
        raise damaged(path, f"{error} is missing or unknown") from error
    except (TypeError, ValueError) as error:
        raise damaged(path, error) from error


def _rebuild(header: _Header, arrays: Arrays) -> Contents:
    kind, classifier = KINDS[header.kind].from_state(header.estimator, _under("estimator/", arrays)), None
    check_vocabulary(kind, header.vocabulary)
    if saved := header.classifier:
        classifier = CLASSIFIERS[saved.name](saved.classes, saved.settings, _under("classifier/", arrays))
        classifier.check(*kind.shape)
    parts = _under("topics/", arrays)
    topics = state.from_state(header.topics, parts, kind.shape[0]) if header.topics else None
    if topics and header.topics_estimator:
        own_kind = KINDS[header.kind].from_state(header.topics_estimator, _under("topics_estimator/", arrays))
        if own_kind.shape != kind.shape:
            raise ValueError("its two estimators differ in size")
        topics = replace(topics, own_kind=own_kind)
    return Contents(
        kind, header.vocabulary, header.tokenizer, header.reading, classifier, header.label_type, topics
    )


def check_vocabulary(kind: Model[Any], vocabulary: list[str]) -> None:
    if kind.shape[1] != len(vocabulary):
        raise InputError(f"the vocabulary has {len(vocabulary):,} words and the estimator {kind.shape[1]:,}")


def _into(folder: str, arrays: Arrays) -> Arrays:
    return {folder + name: array for name, array in arrays.items()}


def _under(folder: str, arrays: Arrays) -> Arrays:
    return {name.removeprefix(folder): array for name, array in arrays.items() if name.startswith(folder)}
