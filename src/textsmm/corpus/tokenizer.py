"""Splitting text in any script into the terms that are counted."""

import unicodedata
from functools import cache, cached_property
from operator import add
from typing import Any

import regex
from pydantic import BaseModel, ConfigDict, Field, field_validator

from textsmm.corpus.markup import without_html
from textsmm.corpus.stop_words import language_list

# Turns every ASCII byte that cannot be part of a word into a space.
_BLANK_OUT = bytes(c if c > 127 or chr(c).isalnum() or chr(c) == "_" else ord(" ") for c in range(256))

_UNSPACED_SCRIPTS = ("Han", "Hiragana", "Katakana", "Thai", "Lao", "Khmer", "Myanmar", "Yi")
UNSPACED = r"[[\p{L}\p{Nl}]&&[" + "".join(rf"\p{{scx={name}}}" for name in _UNSPACED_SCRIPTS) + "]]"
_SPACED = rf"[[\p{{L}}\p{{N}}_]--{UNSPACED}]"
# A run without spaces, or a word. One Hangul syllable is a word; one letter elsewhere is not.
_RUN_OR_WORD = rf"(?V1)({UNSPACED}[{UNSPACED}\p{{M}}]*)|({_SPACED}[{_SPACED}\p{{M}}]+|\p{{Hangul}})"
_CHARACTER = r".\p{M}*"
# Soft hyphens, joiners and direction marks sit inside words; the zero-width space parts them.
_INVISIBLE = r"(?V1)[[\p{Cf}\p{Variation_Selector}]--\u200b]"
_EMOJI = r"(?V1)[[\p{Extended_Pictographic}&&\p{So}]--[©®]]"
_ACCENTS = r"[\u0300-\u036f]"


@cache
def _compiled(pattern: str) -> Any:
    return regex.compile(pattern)


def check_pattern(pattern: str | None) -> str | None:
    """Return `pattern`, or raise a `ValueError` if it cannot find words."""
    try:
        if pattern is not None and _compiled(pattern).groups:
            raise ValueError("write groups as (?:...), because the whole match is the word")
    except regex.error as error:
        raise ValueError(f"not a regular expression: {error}") from error
    return pattern


class Tokenizer(BaseModel):
    """Turns a text into terms. Its settings are plain JSON, and are saved with a model.

    A word is two or more letters, digits or underscores with their combining marks. Scripts written
    without spaces give each character and each pair of neighbours. An emoji is a term too, but no part
    of a phrase.

    >>> Tokenizer()("A naïve 北京 test")
    ['naïve', '北', '京', '北京', 'test']
    """

    model_config = ConfigDict(frozen=True, extra="forbid")

    lowercase: bool = True
    strip_accents: bool = False
    strip_html: bool = False
    ascii_only: bool = False
    pattern: str | None = Field(default=None, min_length=1)
    stop_words: tuple[str, ...] = ()
    ngrams: int = Field(default=1, ge=1, le=5)

    _check_pattern = field_validator("pattern")(check_pattern)

    @field_validator("stop_words", mode="before")
    @classmethod
    def _spell_out(cls, words: Any) -> Any:
        """Keep the words and not the list's name, so that an upgrade cannot change a saved model."""
        return language_list(words) if isinstance(words, str) else () if words is None else words

    def with_stop_word_pieces(self) -> "Tokenizer":
        """So that stopping `isn't` does not leave `isn` behind."""
        pieces = (piece for word in self.stop_words for piece in self.words(word))
        stop_words = tuple(dict.fromkeys((*self.stop_words, *pieces)))
        return Tokenizer.model_validate(dict(self) | {"stop_words": stop_words})

    @cached_property
    def stopped(self) -> frozenset[str]:
        """The stop words, spelt as they are after normalising."""
        return frozenset(map(self.normalize, self.stop_words))

    def __call__(self, text: str) -> list[str]:
        if self.pattern is None:
            spaced = self.blank_out(text).decode()
            words, emoji = split_words(spaced), find_emoji(spaced)
        else:
            words, emoji = self.words(text), []
        if self.stop_words:
            stopped = self.stopped
            words, emoji = ([word for word in part if word not in stopped] for part in (words, emoji))
        phrases = [
            " ".join(words[start : start + n])
            for n in range(2, self.ngrams + 1)
            for start in range(len(words) - n + 1)
        ]
        return words + emoji + phrases

    def blank_out(self, text: str) -> bytes:
        """The normalised text with spaces for ASCII punctuation: `split_words` finishes each piece."""
        return self.normalize(text).encode(errors="replace").translate(_BLANK_OUT)

    def normalize(self, text: str) -> str:
        if self.strip_html:
            text = without_html(text)
        if self.ascii_only:
            text = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode()
        if text.isascii():
            return text.lower() if self.lowercase else text
        text = unicodedata.normalize("NFKC", _compiled(_INVISIBLE).sub("", text))
        if self.lowercase:
            text = text.lower().replace("i\u0307", "i")  # Turkish İ lowers to i and a dot.
        if self.strip_accents:
            text = _compiled(_ACCENTS).sub("", unicodedata.normalize("NFD", text))
        return unicodedata.normalize("NFC", text)

    def words(self, text: str) -> list[str]:
        """Only the words, with the stop words still in."""
        if self.pattern is None:
            return split_words(self.blank_out(text).decode())
        return list(filter(None, _compiled(self.pattern).findall(self.normalize(text).replace("\0", " "))))


def find_emoji(text: str) -> list[str]:
    return [] if text.isascii() else list(_compiled(_EMOJI).findall(text))


def split_words(text: str) -> list[str]:
    """The words of a text that has been through `Tokenizer.blank_out`."""
    if text.isascii():
        return [word for word in text.split() if len(word) > 1]
    words = []
    for run, word in _compiled(_RUN_OR_WORD).findall(text):
        if word:
            words.append(word)
        else:
            characters = list(run) if run.isalpha() else _compiled(_CHARACTER).findall(run)
            words += characters
            words += map(add, characters, characters[1:])
    return words
