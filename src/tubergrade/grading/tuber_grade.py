"""One tuber's grade, as a pure function of the rules and of what was observed."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from tubergrade.core.wording import limit_percent, percent_beside
from tubergrade.grading.rules import BY_SEVERITY, Grade, Rules

_WORTH_NAMING = 0.1  # of a tuber's damage


@dataclass(frozen=True)
class Observation:
    """What the networks, or a label, say of one tuber."""

    scores: Mapping[str, float]  # by class
    shares: Mapping[str, float] = field(default_factory=dict)  # of the visible surface, by kind of defect
    doubt: str | None = None  # why it was not seen well

    @property
    def label(self) -> str:
        return max(self.scores, key=self.scores.__getitem__)


@dataclass(frozen=True)
class Judgement:
    grade: Grade
    reason: str
    review: str | None = None  # why a person should look at it, whatever its grade


def grade_tuber(rules: Rules, observation: Observation) -> Judgement:
    """Grade a tuber by the worst finding on it. Any doubt keeps it from passing.

    Args:
        rules: The table of classes and the limits.
        observation: Its classes' scores and its defects' shares.

    Example:
        >>> rules = Rules(classes={"healthy": "pass", "rotten": "reject"})
        >>> grade_tuber(rules, Observation({"healthy": 0.9, "rotten": 0.1}, {"scab": 0.124})).reason
        'scab covers 12.4%, limit 10%'
    """
    label, shares = observation.label, observation.shares
    class_grade = rules.grade_of(label)
    doubt = observation.doubt or _doubt_of_class(rules, observation)
    if class_grade == "foreign":
        if doubt:
            return Judgement("review", doubt, doubt)
        return Judgement("foreign", f"its class is {label}, which is no tuber")
    if class_grade == "reject":
        return Judgement("reject", f"its class is {label}", doubt)
    for grade in ("reject", "downgrade"):
        reason = _broken_limit(rules, shares, grade)
        if reason:
            return Judgement(grade, reason, doubt)
    if class_grade == "downgrade":
        return Judgement("downgrade", f"its class is {label}", doubt)
    if doubt:
        return Judgement("review", doubt, doubt)
    return Judgement("pass", _within_limits(rules, shares))


def possible_grades(rules: Rules, classes: Sequence[str], defects: Sequence[str]) -> set[Grade]:
    """List the grades that a model with these classes and kinds of defect can give at all."""
    extremes: list[dict[str, float]] = [{}]
    for kind in defects:
        reject_limit = _limit_of_kind(rules, kind, "reject")
        extremes += [{kind: 1.0}, {kind: rules.reject_above if reject_limit is None else reject_limit}]
    grades: set[Grade] = {"review"}
    for label in classes:
        for shares in extremes:
            grades.add(grade_tuber(rules, Observation({label: 1.0}, shares)).grade)
    if not rules.can_tell_sound(classes, defects):
        grades.discard("pass")
    return grades


def doubt_of_looks(rules: Rules, in_its_crop: str, by_its_skin: str) -> str | None:
    """Doubt a tuber that had a worse class before all around its outline was blanked, as a sprout would be."""
    first, second = (BY_SEVERITY.index(rules.grade_of(label)) for label in (in_its_crop, by_its_skin))
    return f"it may be {in_its_crop}, by what lies around its outline" if first > second else None


def _doubt_of_class(rules: Rules, observation: Observation) -> str | None:
    label, scores = observation.label, observation.scores
    grade = rules.grade_of(label)
    if grade == "review":
        return f"its class is {label}, which grade.classes leaves to review"
    for rival in sorted(scores, key=scores.__getitem__, reverse=True):
        if scores[rival] < rules.close_class * scores[label]:
            break
        rival_grade = rules.grade_of(rival)
        may_be_a_tuber = grade == "foreign" and rival_grade != "foreign"
        if may_be_a_tuber or BY_SEVERITY.index(rival_grade) > BY_SEVERITY.index(grade):
            return f"it may be {rival}, which scores {scores[rival]:.2f} against {scores[label]:.2f} for {label}"
    if scores[label] < rules.min_certainty * sum(scores.values()):
        return "the model is unsure of it"
    return None


def _limit_of_kind(rules: Rules, kind: str, grade: Grade) -> float | None:
    limits = rules.limits_of(kind)
    if grade == "downgrade":
        return limits.downgrade_above
    if limits.reject_above is None and (limits.downgrade_above or 0) > rules.reject_above:
        # What is not even a downgrade cannot be a reject.
        return limits.downgrade_above
    return limits.reject_above


def _broken_limit(rules: Rules, shares: Mapping[str, float], grade: Grade) -> str | None:
    """Describe a limit for this grade that the defects pass. A kind that is allowed more is left out of the total."""
    general_limit = rules.downgrade_above if grade == "downgrade" else rules.reject_above
    pooled = {}
    for kind, share in shares.items():
        if not share:
            continue
        kind_limit = _limit_of_kind(rules, kind, grade)
        if kind_limit is not None and share > kind_limit:
            return f"{_covering({kind: share}, kind_limit)}, limit {limit_percent(kind_limit)}"
        if kind_limit is None or kind_limit <= general_limit:
            pooled[kind] = share
    if _total(pooled) > general_limit:
        return f"{_covering(pooled, general_limit)}, limit {limit_percent(general_limit)}"
    return None


def _within_limits(rules: Rules, shares: Mapping[str, float]) -> str:
    if not round(_total(shares), 3):
        return "sound"
    if _total(shares) > rules.downgrade_above:
        return f"{_covering(shares, 0)}, within the limits of each kind"
    return f"{_covering(shares, rules.downgrade_above)}, within {limit_percent(rules.downgrade_above)}"


def _covering(shares: Mapping[str, float], limit: float) -> str:
    total = _total(shares)
    largest, *others = sorted(shares, key=shares.__getitem__, reverse=True)
    named = [kind for kind in others if shares[kind] >= _WORTH_NAMING * total]
    if named:
        return f"{' and '.join([largest, *named])} cover {percent_beside(total, limit)}"
    return f"{largest} covers {percent_beside(total, limit)}"


def _total(shares: Mapping[str, float]) -> float:
    # Rounded, so that 2% and 3% do not add up to just over 5%.
    return round(sum(shares.values()), 9)
