"""A file that changes a model's rules for one run."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from tubergrade.core.errors import TubergradeError
from tubergrade.core.yaml_files import checked, read_yaml
from tubergrade.grading.rules import Rules
from tubergrade.grading.word_lists import WrittenRules, with_word_lists


def read_rules(path: Path, rules: Rules, classes: Sequence[str], defects: Sequence[str]) -> Rules:
    """Change a model's rules by the keys that a file sets: at its top, or under `grade` as in `params.yaml`."""
    document = read_yaml(path)
    given = document.get("grade", document)
    if not isinstance(given, dict):
        raise TubergradeError(f"{path}: grade holds no rules; write them as in params.yaml")
    written = checked(WrittenRules, _merged(rules, given), str(path))
    by_lists = with_word_lists(rules, written, classes, defects)
    by_name = {key: value for key, value in given.items() if key in Rules.model_fields}
    return checked(Rules, _merged(by_lists, by_name), str(path))


def _merged(rules: Rules, given: dict[str, Any]) -> dict[str, Any]:
    """A section that is given changes the entries that it names, and keeps the rest."""
    merged = rules.model_dump()
    for key, value in given.items():
        is_section = isinstance(value, dict) and isinstance(merged.get(key), dict)
        merged[key] = merged[key] | value if is_section else value
    if isinstance(given.get("defects"), dict):
        for kind, limits in given["defects"].items():
            if isinstance(limits, dict):
                merged["defects"][kind] = rules.limits_of(str(kind)).model_dump() | limits
    return merged
