"""How a corpus is read and counted: the keys of Python and `params.yaml`, and the commands' flags."""

import io
import os
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, PrivateAttr, field_validator

# Changing a tenth of the words leaves about 0.8 of the pairs of neighbours, and 0.75 in a short text.
DUPLICATE_THRESHOLD = 0.75

if TYPE_CHECKING:
    from textsmm.corpus.tokenizer import Tokenizer

Format = Literal[
    "folder",
    "lines",
    "fasttext",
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
STANDARD_INPUT = "-"


class _Options(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)


class Reading(_Options):
    """What a model remembers of how its corpus was read, so that new documents are read alike.

    A text column is a name, or a number from 1 where it has none. `first_index` is svmlight's first word.
    """

    text_columns: tuple[Column, ...] = ()
    first_index: Literal[0, 1] | None = None
    label_separator: str | None = None


class CorpusOptions(_Options):
    """Where the documents are, how to read them and how to split them. `None` means "work it out"."""

    source: str = Field(
        default="api-docs",
        min_length=1,
        description="A file, a folder, - for standard input, or api-docs, 20newsgroups-paper or "
        "20newsgroups-full",
    )
    test_source: str | None = Field(
        default=None, min_length=1, description="A second file or folder, of test documents"
    )
    format: Format | None = Field(default=None, description="What the source holds")
    encoding: str | None = Field(default=None, description="Of text files, such as utf-8 or cp1252")
    separator: str | None = Field(
        default=None, pattern=r'^[^"\r\n]$', description="Between columns: one character, or tab"
    )
    header: bool | None = Field(default=None, description="Whether a row names the columns")
    quoting: bool | None = Field(default=None, description="Whether quotes enclose cells, or are plain text")
    quote_char: str | None = Field(
        default=None, pattern=r"^[^\s\w]$", description='The character that encloses cells, if it is not "'
    )
    sheet: str | None = Field(default=None, description="The sheet of a workbook")
    text_column: Column | list[Column] | None = Field(
        default=None, description="The text's column, by name or by number from 1; several are joined"
    )
    label_column: Column | None = Field(default=None, description="The labels' column, or none")
    label_separator: str | None = Field(
        default=None, min_length=1, description="Between several labels in a cell, or none if a cell is one"
    )
    id_column: Column | None = Field(default=None, description="The ids' column, or none")
    split_column: Column | None = Field(
        default=None, description="The column that says train, validation or test, or none"
    )
    group_column: Column | None = Field(
        default=None, description="Documents that share a value in it stay on one side of a split"
    )
    keep_columns: Column | list[Column] | None = Field(
        default=None, description="Columns of the input to carry along with the documents, or all"
    )
    vocabulary_file: str | None = Field(default=None, description="For ready counts: one word a line")
    labels_file: str | None = Field(default=None, description="For ready counts: one label a line")
    first_index: Literal[0, 1] | None = Field(
        default=None, description="For svmlight: the number of the first word"
    )
    test_size: float = Field(
        default=0.2, ge=0, lt=1, description="The share held out if the source has no test part"
    )
    validation_size: float = Field(
        default=0.15, ge=0, lt=1, description="The share of training set aside for choosing settings"
    )
    folds: int | None = Field(
        default=None, ge=2, le=1000, description="Cross-validate in this many folds, with no test part"
    )
    seed: int = Field(default=0, ge=0, description="Of the split")

    _skipped: frozenset[str] = PrivateAttr(frozenset())

    @property
    def skipped(self) -> frozenset[str]:
        return self._skipped

    def skipping(self, paths: Iterable[str | os.PathLike[str]]) -> Self:
        """The same options, leaving out these folders and files where they lie in the source's folder."""
        options = self.model_copy()
        options._skipped = self._skipped | frozenset(map(os.path.realpath, paths))
        return options

    def for_model(self, reading: Reading) -> "NewDocumentsOptions":
        """The same options, for documents that go to a model whose own corpus was read so."""
        alike = {"trained_on": reading, "label_separator": self.label_separator or reading.label_separator}
        return NewDocumentsOptions.model_validate(dict(self) | alike).skipping(self.skipped)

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
    """For documents that go to a fitted model: they need no label or split, and are read as in training."""

    trained_on: Reading = Field(default_factory=Reading)


class VocabularyOptions(_Options):
    """How texts become terms (see `Tokenizer`), and which terms of the training documents are kept."""

    lowercase: bool = Field(default=True, description="Lower-case the text")
    strip_accents: bool = Field(default=False, description="Read é as e")
    strip_html: bool = Field(default=True, description="Leave out HTML tags, and decode entities")
    ascii_only: bool = Field(default=False, description="Drop characters that have no ASCII form")
    pattern: str | None = Field(
        default=None, min_length=1, description="A regular expression for a word, in place of the usual rule"
    )
    stop_words: str | tuple[str, ...] | None = Field(
        default=None, description="Words to leave out: a language's name or code, or a file of words"
    )
    ngrams: int = Field(default=1, ge=1, le=5, description="Also count phrases of up to this many words")
    min_df: int = Field(default=2, ge=1, description="Keep words in at least this many training documents")
    max_df: float = Field(default=1.0, gt=0, le=1, description="Drop words in a larger share of documents")
    max_words: int | None = Field(default=100_000, ge=1, description="Keep this many of the commonest words")

    @field_validator("pattern")
    @classmethod
    def _finds_words(cls, pattern: str | None) -> str | None:
        from textsmm.corpus.tokenizer import check_pattern

        return check_pattern(pattern)

    @field_validator("stop_words", mode="before")
    @classmethod
    def _language_or_words(cls, given: Any) -> Any:
        from textsmm.corpus.stop_words import language_or_words

        return language_or_words(os.fspath(given)) if isinstance(given, str | os.PathLike) else given

    def tokenizer(self) -> "Tokenizer":
        from textsmm.corpus.tokenizer import Tokenizer

        return Tokenizer(**self.model_dump(include=set(Tokenizer.model_fields))).with_stop_word_pieces()
