"""Stop words from a language's name or code, or from a file."""

import re
from pathlib import Path

from textsmm.errors import InputError

# After a hash, or after a line's only bar as in Snowball's lists.
_COMMENT = re.compile(r"(?:^|\s)#.*|(?:^|\s)\|[^|]*$")
_WORD = re.compile(r"[^\s,;|，、；،]+")


def languages() -> dict[str, str]:
    from stop_words import LANGUAGE_MAPPING

    return {key: name for code, name in LANGUAGE_MAPPING.items() for key in (code, name)}


def language_list(language: str) -> list[str]:
    """scikit-learn's list for English, and that of the stop-words package for other languages."""
    from stop_words import get_stop_words

    name = languages().get(language.lower())
    if name is None:
        known = ", ".join(sorted(set(languages().values())))
        raise InputError(f"{language!r:.80} is neither a file nor the name or code of one of {known}")
    if name == "english":
        from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

        return sorted(ENGLISH_STOP_WORDS)
    # The words of a phrase, of which Vietnamese lists thousands, have meanings of their own.
    return sorted(word for word in get_stop_words(name) if " " not in word)


def language_or_words(given: str) -> str | list[str]:
    """The name of a language, or else the words of a file: one a line, or parted by spaces or commas."""
    from textsmm.corpus.formats.streams import naming_errors, read_lines

    if name := languages().get(given.lower()):
        return name
    if not (path := Path(given)).is_file():
        return language_list(given)  # It fails, and lists the languages.
    with naming_errors(path):
        words = _WORD.findall("\n".join(map(_without_comment, read_lines(path, None, []))))
    return [bare for word in words if (bare := word.strip("\"'[]"))]


def _without_comment(line: str) -> str:
    return _COMMENT.sub("", line) if line.count("|") < 2 else line
