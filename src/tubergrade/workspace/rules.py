"""The `grade` section of a workspace's params: its table kept whole, and its rules as they apply to one model."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from tubergrade.core.errors import TubergradeError
from tubergrade.core.wording import limit_percent
from tubergrade.datasets.vocabulary import Vocabulary
from tubergrade.grading.class_table import completed
from tubergrade.grading.model_folder import ModelCard, names_of_model, read_model_card
from tubergrade.grading.rules import BY_SEVERITY, Rules, look_up
from tubergrade.grading.tuber_grade import possible_grades
from tubergrade.grading.verdict import blind_spots
from tubergrade.grading.word_lists import TABLE_FORMAT, WordLists
from tubergrade.workspace.params import PARAMS, Key, edit_params
from tubergrade.workspace.workspace import Workspace

_ADVICE = {"review": " (until you give it a grade)", "foreign": " (no tuber, so it is counted apart)"}


def rules_for(workspace: Workspace, model: Path) -> Rules:
    """Give today's rules under the names that this model knows, which may be older than the workspace's."""
    classes, defects = names_of_model(model)
    rules = _checked_rules(workspace, classes, defects)
    renamed = Vocabulary(workspace.params().convert).resolve
    promoted_with = read_model_card(model).rules if (model / ModelCard.file).exists() else Rules()

    table = {}
    for name in classes:
        grade = look_up(rules.classes, name) or look_up(rules.classes, renamed(name))
        table[name] = grade or promoted_with.grade_of(name)
    limits = {}
    for kind in defects:
        if found := look_up(rules.defects, kind) or look_up(rules.defects, renamed(kind)):
            limits[kind] = found
    return rules.model_copy(update={"classes": table, "defects": limits})


def complete_table(workspace: Workspace, upgrade: bool = False) -> bool:
    """Write a proposal into `params.yaml` for each name that has no rule. Returns whether any was written.

    Args:
        workspace: Whose params to complete.
        upgrade: Whether to rewrite the word lists of an older format as the table that they behaved by.
    """
    params = workspace.params()
    changes: dict[Key, Any] = {}
    if params.format >= TABLE_FORMAT:
        whole = completed(params.grade, params.convert.classes, params.convert.defects)
    elif upgrade:
        whole = params.grade.as_table(params.format, *_names_in_use(workspace))
        changes["format"] = TABLE_FORMAT
        changes |= {("grade", key): None for key in WordLists.model_fields}
    else:
        return False
    for name, grade in whole.classes.items():
        if name not in params.grade.classes:
            changes["grade", "classes", name] = grade
    for kind, limits in whole.defects.items():
        if limits != params.grade.defects.get(kind):
            changes["grade", "defects", kind] = limits.model_dump(exclude_none=True)
    if changes:
        edit_params(workspace.root / PARAMS, changes)
    return bool(changes)


def table_lines(workspace: Workspace) -> Iterator[str]:
    """Put the table into words, for a person to check."""
    params = workspace.params()
    classes, defects = params.convert.classes, params.convert.defects
    rules = params.rules
    yield f"The best grade that each class can get; correct it under grade.classes in {PARAMS}:"
    for grade in BY_SEVERITY:
        advice = _ADVICE.get(grade, "")
        yield from (f"  {name}: {grade}{advice}" for name in classes if rules.grade_of(name) == grade)
    for kind in defects:
        if (limit := rules.limits_of(kind).reject_above) is not None:
            yield f"  The defect {kind} rejects a tuber above {limit_percent(limit)} of its surface (grade.defects)."
    yield from (f"Note: {note}." for note in blind_spots(possible_grades(rules, classes, defects)))


def _checked_rules(workspace: Workspace, model_classes: list[str], model_defects: list[str]) -> Rules:
    params = workspace.params()
    classes, defects = _names_in_use(workspace)
    classes, defects = [*classes, *model_classes], [*defects, *model_defects]
    rules = params.grade.as_table(params.format, classes, defects)
    aliases = list(params.convert.aliases)
    try:
        rules.require_known(dict.fromkeys(classes + aliases), dict.fromkeys(defects + aliases))
    except TubergradeError as error:
        raise TubergradeError(f"{PARAMS}: {error}") from None
    return rules


def _names_in_use(workspace: Workspace) -> tuple[list[str], list[str]]:
    """List the classes and the kinds of defect of the params, and of every version that is here."""
    convert = workspace.params().convert
    classes, defects = list(convert.classes), list(convert.defects)
    for card in sorted(workspace.root.glob(f"models/*/{ModelCard.file}")):
        model_classes, model_defects = names_of_model(card.parent)
        classes += model_classes
        defects += model_defects
    return list(dict.fromkeys(classes)), list(dict.fromkeys(defects))
