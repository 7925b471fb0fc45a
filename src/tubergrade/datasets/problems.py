"""Everything that a batch's conversion has to tell its owner, gathered in one pass."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from enum import StrEnum

from tubergrade.core.errors import TubergradeError
from tubergrade.core.wording import counted


class Kind(StrEnum):
    ERROR = "error"  # only a person can decide, so the step stops
    FAULT = "fault"  # the file is set aside, and counts against the batch
    BOX = "box set aside"  # the rest of the file is used
    UNREAD = "not read"  # labels in a format that is only recognised
    UNLABELLED = "unlabelled"
    IGNORED = "ignored"  # litter, and files that are neither photos nor labels
    ROTATED = "rotated"  # used, though nothing says which way up it was labelled
    TOUCHING = "touching"  # used, though one part of its mask looks like several tubers
    SUSPECT = "suspect"  # used, though something about it should be looked at
    EMPTY = "no tuber"  # used as a photo of no tuber, as its labels say
    UNCHECKED = "no spots drawn"  # used, though not to teach or score defects


NEEDS_FIXING = (Kind.ERROR, Kind.FAULT, Kind.BOX, Kind.UNREAD)
WORTH_A_LOOK = (Kind.SUSPECT, Kind.EMPTY, Kind.UNCHECKED, Kind.ROTATED, Kind.TOUCHING)
_MOST_NAMED = 20  # files above one message


@dataclass(frozen=True, order=True)
class Problem:
    source: str
    kind: Kind
    message: str


class BadFileError(TubergradeError):
    """A file that cannot be used. The message leaves out its name."""


class UnreadFormatError(TubergradeError):
    """A file of labels in a format that is recognised, but not read."""


class Problems(list[Problem]):
    def add(self, source: str, kind: Kind, message: str) -> None:
        self.append(Problem(source, kind, message))

    @contextmanager
    def about(self, source: str) -> Iterator[None]:
        """Note what goes wrong with this file, and carry on."""
        try:
            yield
        except BadFileError as error:
            self.add(source, Kind.FAULT, str(error))
        except UnreadFormatError as error:
            self.add(source, Kind.UNREAD, str(error))
        except TubergradeError as error:
            self.add(source, Kind.ERROR, str(error))

    def sources(self, *kinds: Kind) -> set[str]:
        return {problem.source for problem in self if problem.kind in kinds}

    def tally(self, *kinds: Kind) -> list[str]:
        """A line for each kind that there is: how many photos it is about, and the first of them."""
        lines = []
        for kind in kinds:
            if first := min((problem for problem in self if problem.kind is kind), default=None):
                lines.append(f"{kind}: {counted(len(self.sources(kind)), 'photo')}, as {first.source}: {first.message}")
        return lines

    def listing(self, *kinds: Kind) -> str:
        """Each message once, under every file that it is about."""
        files: dict[tuple[Kind, str], list[str]] = {}
        for problem in sorted(set(self)):
            if problem.kind in kinds:
                files.setdefault((problem.kind, problem.message), []).append(problem.source)
        blocks = sorted(files.items(), key=lambda block: block[0][0] is Kind.ERROR)
        return "\n".join(f"{_lines(sources)}\n    {kind}: {message}" for (kind, message), sources in blocks)


def _lines(sources: list[str]) -> str:
    more = [f"and {len(sources) - _MOST_NAMED:,} more"] if len(sources) > _MOST_NAMED else []
    return "\n".join([*sources[:_MOST_NAMED], *more])
