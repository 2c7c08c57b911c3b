"""The `corpus:` and `vocabulary:` sections of `params.yaml`."""

import io
import os
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, field_validator

from textsmm.corpus.tokenizer import Tokenizer, check_pattern

Format = Literal[
    "folder",
    "lines",
    "csv",
    "tsv",
    "jsonl",
    "json",
    "parquet",
    "xlsx",
    "mm",
    "uci",
    "ldac",
    "svmlight",
    "npz",
]
Column = str | int


class CorpusOptions(BaseModel):
    """Where the documents are, how to read them and how to split them. `None` means "work it out".

    A column is a name, a number from 1, or "none" for no such column.
    """

    model_config = ConfigDict(frozen=True, extra="forbid")

    source: str = Field(default="api-docs", min_length=1)
    test_source: str | None = Field(default=None, min_length=1)
    format: Format | None = None
    encoding: str | None = None
    separator: str | None = Field(default=None, pattern=r'^[^"\r\n]$')
    header: bool | None = None
    quoting: bool | None = None
    sheet: str | None = None
    text_column: Column | list[Column] | None = None
    label_column: Column | None = None
    id_column: Column | None = None
    split_column: Column | None = None
    group_column: Column | None = None
    vocabulary_file: str | None = None
    labels_file: str | None = None
    first_index: Literal[0, 1] | None = None
    test_size: float = Field(default=0.2, ge=0, lt=1)
    validation_size: float = Field(default=0.15, ge=0, lt=1)
    folds: int | None = Field(default=None, ge=2, le=1000)
    seed: int = Field(default=0, ge=0)

    @property
    def text_names(self) -> list[str]:
        """The text's columns, if they were all given by name."""
        columns = self.text_column if isinstance(self.text_column, list) else [self.text_column]
        names = [column for column in columns if isinstance(column, str) and not column.isdigit()]
        return names if names == columns else []

    @field_validator("source", "test_source", "vocabulary_file", "labels_file", mode="before")
    @classmethod
    def _path_as_text(cls, value: Any) -> Any:
        """A path object keeps a leading `./`, so that it is never taken for a corpus's name."""
        if not isinstance(value, os.PathLike):
            return value
        return os.fspath(value) if Path(value).is_absolute() else f"./{os.fspath(value)}"

    @field_validator("format", "encoding", "separator", mode="before")
    @classmethod
    def _spelt_out(cls, value: Any) -> Any:
        return None if value == "auto" else "\t" if value in ("tab", r"\t") else value

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, name: str | None) -> str | None:
        try:
            io.TextIOWrapper(io.BytesIO(), encoding=name)
        except LookupError:
            raise ValueError(f"{name!r} is not a text encoding; try utf-8 or cp1252") from None
        return name


class NewDocumentsOptions(CorpusOptions):
    """For documents that go to a fitted model, which need no label or split."""

    # The text's columns in training, which are taken if a table has them all and `text_column` is not set.
    trained_on: tuple[str, ...] = ()


class VocabularyOptions(BaseModel):
    """How texts become terms (see `Tokenizer`), and which terms of the training documents are kept."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    lowercase: bool = True
    strip_accents: bool = False
    ascii_only: bool = False
    pattern: str | None = Field(default=None, min_length=1)
    stop_words: Literal["english"] | tuple[str, ...] | None = None
    ngrams: int = Field(default=1, ge=1, le=5)
    min_df: int = Field(default=2, ge=1)
    max_df: float = Field(default=1.0, gt=0, le=1)
    max_words: int | None = Field(default=100_000, ge=1)

    _check_pattern = field_validator("pattern")(check_pattern)

    def tokenizer(self) -> Tokenizer:
        return Tokenizer(**self.model_dump(include=set(Tokenizer.model_fields)))
