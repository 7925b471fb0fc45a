"""A lot's verdict, as a pure function of the rules and of what was counted."""

import math
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field

from tubergrade.core.wording import counted, limit_percent, percent_beside, some_of
from tubergrade.grading.rules import GRADES, Grade, LotRules

_Z = 1.96
# Each limit of a lot: the grades that count against it, and what those tubers are called.
_LIMITS: dict[Grade, tuple[tuple[Grade, ...], str]] = {
    "reject": (("reject",), "rejected"),
    "downgrade": (("downgrade", "reject"), "downgraded or worse"),
}


@dataclass
class Tally:
    """What grading a lot came to: its tubers, and all that was not seen."""

    grades: Counter[Grade] = field(default_factory=Counter)
    doubted: Counter[Grade] = field(default_factory=Counter)  # those of them that a person should look at
    not_judged: dict[str, str] = field(default_factory=dict)  # files, folders and groups of photos, each with why
    empty_photos: list[str] = field(default_factory=list)
    gaps: list[str] = field(default_factory=list)  # anything else that went unseen, in words
    expected: int | None = None  # the user's own count
    foreign: int = 0  # stones and clods, which are not among the tubers

    def add(self, grade: Grade, doubted: bool = False) -> None:
        if grade == "foreign":
            self.foreign += 1
            return
        self.grades[grade] += 1
        if doubted or grade == "review":
            self.doubted[grade] += 1


@dataclass(frozen=True)
class LotVerdict:
    grade: Grade
    reason: str  # the verdict's line
    caveats: tuple[str, ...]  # all else that a reader must know before acting on it


def judge_lot(rules: LotRules, tally: Tally, possible: Collection[Grade] = GRADES) -> LotVerdict:
    """Give a lot its verdict. It passes only if all of it was seen, and no tuber in doubt could change that.

    Args:
        rules: The lot's limits.
        tally: Its tubers' grades, and what was not seen.
        possible: The grades that the model can give at all.

    Example:
        >>> judge_lot(LotRules(), Tally(Counter({"pass": 57, "reject": 3}))).grade
        'reject'
    """
    total = tally.grades.total()
    holds = [*_unseen(rules, tally), *_too_few(rules, tally), *_too_foreign(rules, tally), *_within_reach(rules, tally)]
    grade: Grade
    for grade, (_, called) in _LIMITS.items():
        count, limit = _against(tally, grade), getattr(rules, grade)
        # A small sample fails only if no tubers that filled it up could save it.
        if count / max(total, rules.min_tubers) > limit:
            share = percent_beside(count / total, limit)
            reason = f"{count:,} of {counted(total, 'tuber')} {called} ({share}), limit {limit_percent(limit)}"
            break
    else:
        if holds:
            grade, reason = "review", holds.pop(0)
        else:
            grade, reason = "pass", "downgrades and rejects are within their limits"
    line = "; ".join([reason, *_straddled(rules, tally, possible, grade)])
    return LotVerdict(grade, line, (*holds, *blind_spots(possible)))


def blind_spots(possible: Collection[Grade]) -> list[str]:
    """Say which of the two deciding grades a model can never give under its rules."""
    notes = []
    if "pass" not in possible:
        notes.append("no class can pass under these rules, so no lot can; see grade.classes")
    if "reject" not in possible:
        notes.append("no class or defect can reject under these rules, so rejects were not looked for")
    return notes


def wilson_interval(count: int, total: int) -> tuple[float, float]:
    """Give the 95% interval of a share. SciPy has it too, but its import would slow every start of `grade`."""
    if not total:
        return 0, 1
    middle = count + _Z**2 / 2
    spread = _Z * math.sqrt(count * (total - count) / total + _Z**2 / 4)
    low, high = (middle - spread) / (total + _Z**2), (middle + spread) / (total + _Z**2)
    return max(0, round(low, 4)), round(high, 4)


def _against(tally: Tally, limit: Grade) -> int:
    return sum(tally.grades[grade] for grade in _LIMITS[limit][0])


def _unseen(rules: LotRules, tally: Tally) -> Iterator[str]:
    if tally.not_judged:
        yield f"{counted(len(tally.not_judged), 'item')} could not be judged: {some_of(tally.not_judged)}"
    if tally.empty_photos and not rules.allow_empty_photos:
        yield f"no tuber was found in {counted(len(tally.empty_photos), 'photo')}: {some_of(tally.empty_photos)}"
    yield from tally.gaps


def _too_few(rules: LotRules, tally: Tally) -> Iterator[str]:
    total = tally.grades.total()
    if tally.expected is not None and total != tally.expected:
        yield f"grading found {counted(total, 'tuber')}, and you expected {tally.expected:,}"
    if not total:
        yield "no tuber was found"
    elif total < rules.min_tubers:
        yield f"a sample of {counted(total, 'tuber')} is too small; a lot needs {rules.min_tubers:,} (lot.min_tubers)"


def _too_foreign(rules: LotRules, tally: Tally) -> Iterator[str]:
    things = tally.grades.total() + tally.foreign
    if tally.foreign and tally.foreign / things > rules.foreign:
        share, limit = percent_beside(tally.foreign / things, rules.foreign), limit_percent(rules.foreign)
        yield f"{tally.foreign:,} of {counted(things, 'thing')} taken for foreign matter ({share}), limit {limit}"


def _within_reach(rules: LotRules, tally: Tally) -> Iterator[str]:
    """Name the worst limit that holds now, and would not if every tuber in doubt turned out a reject."""
    total = tally.grades.total()
    for grade, (counting, _) in _LIMITS.items():
        count, limit = _against(tally, grade), getattr(rules, grade)
        in_doubt = sum(number for doubted, number in tally.doubted.items() if doubted not in counting)
        if not total or count / total > limit:
            return
        if (count + in_doubt) / total > limit:
            yield f"{counted(in_doubt, 'tuber')} in doubt could break the {grade} limit of {limit_percent(limit)}"
            return


def _straddled(rules: LotRules, tally: Tally, possible: Collection[Grade], verdict: Grade) -> Iterator[str]:
    """Name each limit that another sample of the same lot might fall on the other side of."""
    total = tally.grades.total()
    for grade, (counting, called) in _LIMITS.items():
        limit = getattr(rules, grade)
        low, high = wilson_interval(_against(tally, grade), total)
        if total and low <= limit < high and set(counting) & set(possible):
            interval = f"{percent_beside(low, limit)} to {percent_beside(high, limit)}"
            yield f"the 95% interval of the share {called}, {interval}, straddles its limit of {limit_percent(limit)}"
        if grade == verdict:
            return
