"""Which column of a table is the text, the label, the id and the split.

One rule: guess where names and contents agree, and otherwise stop and list the candidates.
"""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from textsmm.corpus.formats.cells import (
    ROLE_NAMES,
    TAG_NAMES,
    TITLE_NAMES,
    Profile,
    count_words,
    kind_of,
    most,
    simplified,
)
from textsmm.corpus.options import Column, CorpusOptions, NewDocumentsOptions
from textsmm.corpus.records import SPLITS
from textsmm.errors import InputError, option, remedy

ROLES = (*ROLE_NAMES, "group")
# A column of numbers holds classes if its name matches a key, and all its cells that key's value.
_NUMBERED_CLASSES = {
    r"^\d*$|^y$|label|class|categor|target|topic|type|sentiment|polarity": r"[-+]?\d{1,3}(\.0)?",
    r"rating|stars?$|score|grade|overall": r"(\d|10)([.,][05])?",
    r"": r"[-+]?[01](\.0)?|0\d+",  # Under any other name.
}


def listed(columns: Sequence[Profile]) -> str:
    return ", ".join(repr(c.name) if c.name else f"column {c.place + 1}" for c in columns[:20])


def _named(role: str, among: list[Profile]) -> list[Profile]:
    """Those with the best names that any of them has for a role."""
    ranks = [role], ROLE_NAMES[role].split(), TAG_NAMES if role == "label" else ()
    found = ([c for c in among if c.simple_name in names] for names in ranks)
    return next(filter(None, found), [])


def _are_classes(column: Profile) -> bool:
    if column.kind == "number":
        looks = [look for name, look in _NUMBERED_CLASSES.items() if re.search(name, column.simple_name)]
        return all(re.fullmatch(looks[0], cell) for cell in column.counts if kind_of(cell) == "number")
    return not (column.name and (column.is_sparse or len(column.counts) > max(20, column.size / 4)))


def _hardly_repeats(column: Profile) -> bool:
    """Numbers must repeat more than words, unless they count up as the numbers of classes do."""
    counts_up = most(str(number) in column.counts for number in range(len(column.counts)))
    share = 0.5 if column.kind == "number" and not counts_up else 0.8
    return not column.is_nested and column.size >= 10 and len(column.counts) > share * column.size


class Columns:
    """`chosen` holds the columns of each role: first those that the user named, then the text's."""

    def __init__(self, names: list[str], sample: list[Sequence[Any]], options: CorpusOptions) -> None:
        self.all = [Profile(sample, place, name) for place, name in enumerate(names)]
        self.size, self.options = len(sample), options
        self.is_named = any(name and not name.isdigit() for name in names)
        self.chosen: dict[str, list[Profile]] = {}
        for role in ROLES:
            if (given := getattr(options, f"{role}_column")) not in (None, []):
                self.chosen[role] = [] if given == "none" else self.find(f"{role}_column", given)

    @property
    def free(self) -> list[Profile]:
        return [c for c in self.all if not any(c in taken for taken in self.chosen.values())]

    def keys(self, role: str) -> tuple[Column, ...]:
        """What finds a role's columns in another table: their names, or else their numbers."""
        chosen = self.chosen.get(role, [])
        by_name = self.is_named and all(c.name and self._matching(c.name) == [c] for c in chosen)
        return tuple(c.name if by_name else c.place + 1 for c in chosen)

    def place_of(self, role: str) -> int | None:
        return chosen[0].place if (chosen := self.chosen.get(role)) else None

    def kept(self) -> dict[str, int]:
        """The place of each column that `keep_columns` asks for. A blank or repeated name gets a number."""
        wanted, names, places = self.options.keep_columns or [], [c.name for c in self.all], {}
        for column in self.all if wanted in ("all", ["all"]) else self.find("keep_columns", wanted):
            is_first = column.name and names.index(column.name) == column.place
            places[column.name if is_first else f"column {column.place + 1}"] = column.place
        return places

    def describe(self) -> Iterator[str]:
        taken = (f"{role} from {listed(self.chosen[role])}" for role in ROLES if self.chosen.get(role))
        unused = f"; not used: {listed(self.free)}" if self.free and not self.options.keep_columns else ""
        yield f"Took {', '.join(taken)}{unused}."
        if self.is_guessed and (unread := [c for c in self.free if c.kind == "prose"]):
            yield f"The text in {listed(unread)} was not read; {remedy('text_column')} to join several."

    def _matching(self, wanted: Column) -> list[Profile]:
        return (
            [c for c in self.all if c.name == wanted]
            or [c for c in self.all if str(c.place + 1) == str(wanted)]
            or [c for c in self.all if c.simple_name == simplified(wanted)]
        )

    def _all_of(self, keys: Sequence[Column]) -> list[Profile]:
        """One column for each key, or none at all."""
        found = list(map(self._matching, keys))
        return [matches[0] for matches in found] if all(len(matches) == 1 for matches in found) else []

    def find(self, key: str, given: Column | list[Column]) -> list[Profile]:
        for wanted in (keys := given if isinstance(given, list) else [given]):
            if len(matches := self._matching(wanted)) != 1:
                problem = "several columns" if matches else "no column"
                advice = "; for several, repeat the flag or give a list" * ("," in str(wanted))
                raise InputError(f"{option(key)} {wanted!r} matches {problem} of {listed(self.all)}{advice}")
        return self._all_of(keys)

    def _take(self, role: str, candidates: list[Profile], doubt: str = "") -> None:
        """The one candidate, unless the role is filled. New documents need no label or split."""
        if role in self.chosen or not candidates:
            return
        is_sure = len(candidates) == 1 and not doubt
        if not is_sure and (role in ("text", "id") or not isinstance(self.options, NewDocumentsOptions)):
            key = f"{role}_column"
            other = {"text": "several are joined", "label": f"for topics alone, {remedy(key, 'none')}"}
            advice = f"{remedy(key)} to choose; " + other.get(role, f"or {remedy(key, 'none')}")
            raise InputError(f"the {role} could be {listed(candidates)}{doubt}: {advice}")
        self.chosen[role] = candidates if is_sure else []

    def choose_text(self, earlier: "Columns | None") -> list[Profile]:
        """As the user says, as in the corpus's first file, as in the model's corpus, or by a guess."""
        known = self._all_of(earlier.keys("text")) if earlier and earlier.is_named else []
        known = self.chosen.pop("text", []) or known or self._remembered()
        self.chosen["text"], self.is_guessed = known or self._guessed(), not known
        return self.chosen["text"]

    def _remembered(self) -> list[Profile]:
        wanted = self.options.trained_on.text_columns if isinstance(self.options, NewDocumentsOptions) else ()
        names = {c.name for c in self.all}
        if {"_id", "text"} <= names <= {"_id", "title", "text", "metadata"}:  # BEIR's layout
            wanted = tuple(filter(names.__contains__, wanted or ("title", "text"))) or wanted
        by_number = any(isinstance(key, int) for key in wanted)
        if not wanted or (by_number if self.is_named else len(self.all) == 1):
            return []
        found, prose = self._all_of(wanted), [c for c in self.all if c.kind == "prose"]
        # A number only says where the text was, so the contents must not speak for another column.
        if not found or (by_number and prose and not {*prose} & {*found}):
            here = f"its text in {listed(prose)}" if found else f"only {listed(self.all)}"
            raise InputError(
                f"the model read its text from column {' and '.join(map(repr, wanted))}, but this table "
                f"has {here}: {remedy('text_column')}"
            )
        return found

    def _guessed(self) -> list[Profile]:
        worded = [c for c in self.free if c.kind in ("prose", "words") and not (c.is_sparse or c.is_nested)]
        worded = [c for c in worded if c.simple_name not in ("label", "id")]
        # A few single words, over and over, are labels under any name but `text`.
        repeating = [c for c in worded if c.size >= 20 and c.is_categorical]
        tags = [c for c in repeating if max(map(count_words, c.sample)) < 2]
        worded = [c for c in worded if c not in tags or c.simple_name == "text" or len(self.all) == 1]
        varied = [c for c in worded if c.cells and not c.is_categorical]
        prose = [c for c in varied if c.kind == "prose"] or [c for c in worded if c.kind == "prose"]
        if named := _named("text", worded):
            # A name is believed unless another column holds more text: twice as much, for `text` itself.
            bar = sum(map(len, named[0].cells)) * (2 if named[0].simple_name == "text" else 1)
            found = [c for c in worded if c in named or (c in prose and sum(map(len, c.cells)) > bar)]
        elif self.is_named:
            found = prose or [c for c in varied if c not in _named("id", varied) + _named("label", varied)]
        else:  # With no names to go by, any further column of words may be a piece of the text.
            unlike_labels = [c for c in worded if c in varied or len(c.counts) == 1]
            found = [
                c for c in worded if c in prose or (c in unlike_labels and most(" " in x for x in c.sample))
            ]
        if not found and len(self.all) == 1:
            found = worded
        elif not found and not self.is_named:
            found = varied
        if not found:
            raise InputError(f"none of {listed(self.all) or 'it'} looks like text: {remedy('text_column')}")
        self._take("text", found)
        # A column called `text` is the document. A body, a review and the like are what follows its title.
        is_part = named and named[0].simple_name != "text"
        return [c for c in prose if is_part and c.simple_name in TITLE_NAMES] + found

    def choose_others(self, partitions: Sequence[str], earlier: "Columns | None") -> None:
        """A later file of one corpus takes its labels where the first did, or else from a usual name."""
        if earlier and earlier.is_named == self.is_named:
            labels = [c for c in self._all_of(earlier.keys("label")) if c in self.free]
            self.chosen.setdefault("label", labels or _named("label", self.free)[:1])
        splits = [c for c in self.free if c.cells and all(cell.lower() in SPLITS for cell in c.counts)]
        self._take("split", [c for c in self.free if c.simple_name == "split"] or _named("split", splits))
        self._take("id", _named("id", self.free))
        if named := _named("label", self.free):
            doubtful = _hardly_repeats(named[0]) and not self.options.label_separator
            self._take("label", named, ", whose values hardly repeat" if doubtful else "")
        self._take("split", [c for c in splits if c in self.free])
        self._guess_label(partitions)
        unique = [c for c in self.free if len(c.counts) == self.size and c.kind != "prose"]
        first = [c for c in unique if c.place == 0 and not c.name and c.is_key]
        self._take("id", first or [c for c in unique if re.search(r"(?i:[\W_]id)$|Id$", c.name)][:1])

    def _guess_label(self, partitions: Sequence[str]) -> None:
        # In a tiny table without names, a word is more likely a class than an id.
        is_tiny = self.size <= 5 and len(self.all) == 2 and not self.is_named
        repeating = [
            c
            for c in self.free
            if c.is_categorical or c.name in partitions or (is_tiny and "".join(c.cells).isalpha())
            if not (c.is_nested or c.kind == "date")
        ]
        if self.is_named:  # Then a column without a name, or of one value, is something else.
            repeating = [c for c in repeating if c.name and (len(c.counts) > 1 or c.name in partitions)]
        self._take("label", list(filter(_are_classes, repeating)))
        self._take("label", repeating, ", though the cells are numbers, mostly empty or of many values")
