"""Which column of a table is the text, the label, the id and the split.

One rule: guess where names and contents agree, and otherwise stop and list the candidates.
"""

import re
from collections.abc import Sequence
from itertools import chain
from typing import Any, NoReturn

from textsmm.corpus.formats.cells import ROLE_NAMES, Profile, most, simplified
from textsmm.corpus.options import Column, CorpusOptions, NewDocumentsOptions
from textsmm.corpus.records import SPLITS
from textsmm.errors import InputError, option, remedy

ROLES = (*ROLE_NAMES, "group")


class Columns:
    """`chosen` holds the columns of each role: first those that the user named, then the text's."""

    def __init__(self, names: list[str], sample: list[Sequence[Any]], options: CorpusOptions) -> None:
        self.names, self.size, self.options = names, len(sample), options
        self.is_named = any(name and not name.isdigit() for name in names)
        self.profiles = [Profile(sample, i) for i in range(len(names))]
        self.chosen: dict[str, list[int]] = {}
        for role in ROLES:
            if (given := getattr(options, f"{role}_column")) not in (None, []):
                self.chosen[role] = [] if given == "none" else self.find(f"{role}_column", given)

    def title(self, *columns: int) -> str:
        return ", ".join(repr(self.names[i]) if self.names[i] else f"column {i + 1}" for i in columns[:20])

    def keys(self, role: str) -> list[Column]:
        """What finds a role's columns in another table: their names, or else their numbers."""
        unique = self.is_named and all(
            self.names.count(self.names[i]) == 1 for i in self.chosen.get(role, [])
        )
        return [(unique and self.names[i]) or i + 1 for i in self.chosen.get(role, [])]

    def free(self) -> list[int]:
        taken = set(chain.from_iterable(self.chosen.values()))
        return [i for i in range(len(self.names)) if i not in taken]

    def matching(self, wanted: Column) -> list[int]:
        everything = range(len(self.names))
        return (
            [i for i in everything if self.names[i] == wanted]
            or [i for i in everything if str(i + 1) == str(wanted)]
            or [i for i in everything if simplified(self.names[i]) == simplified(wanted)]
        )

    def find(self, key: str, given: Column | list[Column]) -> list[int]:
        found = {wanted: self.matching(wanted) for wanted in (given if isinstance(given, list) else [given])}
        for wanted, matches in found.items():
            if len(matches) != 1:
                problem, everything = "several columns" if matches else "no column", range(len(self.names))
                raise InputError(f"{option(key)} {wanted!r} matches {problem} of {self.title(*everything)}")
        return [matches[0] for matches in found.values()]

    def _named(self, role: str, among: list[int]) -> list[int]:
        ranks = ROLE_NAMES[role].split("|")
        found = ([i for i in among if simplified(self.names[i]) in rank.split()] for rank in ranks)
        return next(filter(None, found), [])

    def _stop(self, role: str, candidates: list[int], doubt: str = "") -> NoReturn:
        other = {"text": "several are joined", "label": f"for topics alone, {remedy('label_column', 'none')}"}
        raise InputError(
            f"the {role} could be {self.title(*candidates)}{doubt}: {remedy(f'{role}_column')} to choose; "
            + other.get(role, f"or {remedy(f'{role}_column', 'none')}")
        )

    def choose_text(self) -> list[int]:
        if not self.chosen.get("text"):
            self.chosen["text"] = self._remembered_text() or self._guessed_text()
        return self.chosen["text"]

    def _remembered_text(self) -> list[int]:
        wanted = self.options.trained_on.text_columns if isinstance(self.options, NewDocumentsOptions) else ()
        if {"_id", "text"} <= set(self.names) <= {"_id", "title", "text", "metadata"}:  # BEIR's layout
            wanted = tuple(filter(self.names.__contains__, wanted or ("title", "text"))) or wanted
        by_number = any(isinstance(key, int) for key in wanted)
        if not wanted or (self.is_named and by_number) or not (self.is_named or len(self.names) > 1):
            return []
        found = [self.matching(key) for key in wanted]
        # A number only says where the text was, so the contents must not speak for another column.
        prose = {i for i, column in enumerate(self.profiles) if column.is_prose}
        if any(len(matches) != 1 for matches in found) or (
            by_number and prose and not prose & {*chain(*found)}
        ):
            raise InputError(
                f"the model read its text from column {', '.join(map(repr, wanted))}, and this table "
                f"has none like it among {self.title(*range(len(self.names)))}: {remedy('text_column')}"
            )
        return list(chain(*found))

    def _guessed_text(self) -> list[int]:
        free, profiles = self.free(), self.profiles
        worded = [
            i for i in free if not (profiles[i].is_sparse or profiles[i].is_nested or profiles[i].is_coded)
        ]
        worded = [i for i in worded if simplified(self.names[i]) not in ("label", "id")]
        varied = [i for i in worded if profiles[i].cells and not profiles[i].is_categorical]
        prose = [i for i in worded if profiles[i].is_prose]
        prose = sorted({*prose} & {*varied}) or prose
        if named := self._named("text", worded):
            # A name is believed unless another column holds more text: twice as much, for `text` itself.
            bar = sum(map(len, profiles[named[0]].cells)) * (1 + (simplified(self.names[named[0]]) == "text"))
            candidates = sorted({*named, *(i for i in prose if sum(map(len, profiles[i].cells)) > bar)})
        elif self.is_named:
            others = {*self._named("id", free), *self._named("label", free)}
            candidates = (
                prose or [i for i in varied if i not in others] or (worded if len(self.names) == 1 else [])
            )
        else:  # With no names to go by, any further column of words may be a piece of the text.
            pieces = [i for i in varied if most(" " in cell for cell in profiles[i].some)]
            candidates = sorted({*prose, *pieces}) or varied or (worded if len(self.names) == 1 else [])
        if not candidates:
            raise InputError(
                f"none of {self.title(*range(len(self.names)))} looks like text: {remedy('text_column')}"
            )
        if len(candidates) > 1:
            self._stop("text", candidates)
        return candidates

    def choose_others(self, partitions: Sequence[str], earlier: "Columns | None") -> None:
        """A later file of one corpus takes its labels where the first did, or else from a usual name."""
        if earlier and earlier.is_named and self.is_named:
            labels = [i for key in earlier.keys("label") for i in self.matching(key)]
            self.chosen.setdefault("label", labels[:1] or self._named("label", self.free())[:1])
        splits = [i for i in self.free() if self._holds_splits(i)]
        self._take("split", [i for i in self.free() if simplified(self.names[i]) == "split"])
        self._take("split", self._named("split", splits))
        self._take("id", self._named("id", self.free()))
        if named := self._named("label", self.free()):
            self._take("label", named, ", whose values hardly repeat" * self._hardly_repeats(named[0]))
        self._take("split", [i for i in splits if i in self.free()])
        repeating = [
            i
            for i in self.free()
            if (self.profiles[i].is_categorical or self.names[i] in partitions or self._is_tiny_label(i))
            and not self.profiles[i].is_nested
            and (self.names[i] or not self.is_named)
        ]
        self._take("label", [i for i in repeating if self._are_classes(i)])
        doubtful = [i for i in repeating if not self.profiles[i].is_date]
        self._take("label", doubtful, ", though the cells are numbers, mostly empty or of many values")
        self._take("id", [i for i in self.free() if self._are_ids(i)][:1])

    def _take(self, role: str, candidates: list[int], doubt: str = "") -> None:
        if role in self.chosen or not candidates:
            return
        if len(candidates) > 1 or doubt:
            if role == "id" or not isinstance(self.options, NewDocumentsOptions):
                self._stop(role, candidates, doubt)
            candidates = []  # New documents need no label or split.
        self.chosen[role] = candidates

    def _holds_splits(self, column: int) -> bool:
        return {*map(str.lower, self.profiles[column].counts)} <= SPLITS.keys() and bool(
            self.profiles[column].cells
        )

    def _hardly_repeats(self, column: int) -> bool:
        found = self.profiles[column]
        share = 0.5 if found.is_numeric else 0.8
        return (
            not found.is_nested
            and len(found.cells) >= 10
            and len(found.counts) > max(share * len(found.cells), 10 * share)
        )

    def _is_tiny_label(self, column: int) -> bool:
        """A word in a tiny table without names is more likely a class than an id."""
        cells = self.profiles[column].cells
        return self.size <= 5 and len(self.names) == 2 and not self.is_named and "".join(cells).isalpha()

    def _are_classes(self, column: int) -> bool:
        """Numbers are classes only if they say yes and no, or are codes: 01, or small and without a name."""
        found = self.profiles[column]
        if found.is_numeric:
            code = r"0\d+" if self.is_named else r"[-+]?\d{1,3}(\.0)?"
            codes = most((re.fullmatch(code, cell) for cell in found.some), 0.8)
            return codes or found.counts.keys() <= {"0", "1", "-1", "+1", "0.0", "1.0"}
        many = len(found.counts) > max(20, len(found.cells) / 4)
        return not (found.is_date or (self.is_named and (found.is_sparse or many)))

    def _are_ids(self, column: int) -> bool:
        found, name = self.profiles[column], self.names[column]
        is_placed = (column == 0 and not name and found.is_coded) or re.search(r"(?i:[\W_]id)$|Id$", name)
        return bool(is_placed) and len(found.counts) == self.size and not found.is_prose
