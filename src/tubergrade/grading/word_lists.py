"""Rules that are written as lists of words, as formats 1 and 2 had them, turned into the table."""

from collections.abc import Sequence
from typing import Any

from tubergrade.core.names import fold
from tubergrade.core.settings import Settings, Share
from tubergrade.grading.class_table import ROT_LIMIT, completed, words_of
from tubergrade.grading.rules import Grade, Limits, Rules, look_up

TABLE_FORMAT = 3  # the first stored format whose `classes` table is whole
_SOUND = ("health", "healthy", "sound", "fresh", "tuber", "potato")
_REJECT_WORDS = ("rot", "rotten", "rotted", "rotting")


class WordLists(Settings):
    """The three keys that stand for entries of `classes` and `defects`."""

    sound: list[str] | None = None
    reject_words: list[str] | None = None
    reject_spot_above: Share | None = None

    def rejects(self, name: str) -> bool:
        """Match by whole words: `dry_rot` is rot, and `carrot` is not."""
        words = f" {' '.join(words_of(name))} "
        listed = _REJECT_WORDS if self.reject_words is None else self.reject_words
        return any(f" {fold(word)} " in words or fold(word) == fold(name) for word in listed)

    def passes(self, name: str) -> bool:
        return fold(name) in map(fold, _SOUND if self.sound is None else self.sound)

    @property
    def spot_limit(self) -> float:
        return ROT_LIMIT if self.reject_spot_above is None else self.reject_spot_above


class WrittenRules(Rules, WordLists):
    """Rules as a file may hold them: with the table, the word lists, or both."""

    def as_table(self, stored_format: int, classes: Sequence[str], defects: Sequence[str]) -> Rules:
        """Give the same rules with the table alone, for these classes and kinds of defect."""
        rules = Rules(**{key: getattr(self, key) for key in Rules.model_fields})
        if stored_format < TABLE_FORMAT:
            return _as_they_behaved(rules, self, classes, defects)
        return with_word_lists(rules, self, classes, defects)


def with_word_lists(rules: Rules, lists: WordLists, classes: Sequence[str], defects: Sequence[str]) -> Rules:
    """Change the table as the lists that are given ask. They outrank it, since a person added them to it."""
    if lists.sound is None and lists.reject_words is None and lists.reject_spot_above is None:
        return rules
    rules = completed(rules, classes, defects)
    table, limits = dict(rules.classes), dict(rules.defects)
    for name, grade in table.items():
        if lists.reject_words is not None and lists.rejects(name):
            table[name] = "reject"
        elif lists.sound is not None and lists.passes(name):
            table[name] = "pass"
        elif lists.sound is not None and grade not in ("reject", "foreign"):
            table[name] = "downgrade"
    if lists.reject_words is not None or lists.reject_spot_above is not None:
        for kind in filter(lists.rejects, defects):
            limits[kind] = rules.limits_of(kind).model_copy(update={"reject_above": lists.spot_limit})
    return rules.model_copy(update={"classes": table, "defects": limits})


def _as_they_behaved(rules: Rules, lists: WordLists, classes: Sequence[str], defects: Sequence[str]) -> Rules:
    """Then the table outranked the lists, a class in neither was downgraded, and a limit of 1 stood for none."""
    table: dict[str, Grade] = {}
    for name in classes:
        if look_up(rules.classes, name):
            continue
        if lists.rejects(name):
            table[name] = "reject"
        elif lists.passes(name):
            table[name] = "pass"
        else:
            table[name] = "downgrade"

    limits: dict[str, Limits] = {}
    for kind, written in rules.defects.items():
        meant: dict[str, Any] = {key: value for key, value in written if value != 1}
        limits[kind] = Limits(**meant)
    for kind in filter(lists.rejects, defects):
        written = look_up(limits, kind) or Limits()
        if written.reject_above is None:
            limits[kind] = written.model_copy(update={"reject_above": lists.spot_limit})
    return rules.model_copy(update={"classes": table | rules.classes, "defects": limits})
