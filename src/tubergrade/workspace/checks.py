"""A failed check stays failed until its stage is built again, whatever DVC says of staleness."""

from collections.abc import Iterable, Iterator

from tubergrade.core.errors import TubergradeError
from tubergrade.workspace.outputs import Outputs
from tubergrade.workspace.step import Stage
from tubergrade.workspace.summaries import Summary


def failures(outputs: Outputs, stage: Stage) -> Iterator[str]:
    """Describe each blocking check that a built stage failed."""
    for name in stage.step.checks:
        result = outputs.read(Summary, stage.name, stage.item).checks[name]
        if not result.passed:
            yield f"failed its {name} check: {result.description}"


def require_checks(outputs: Outputs, stages: Iterable[Stage]) -> None:
    found = [f"{stage} {failure}" for stage in stages for failure in failures(outputs, stage)]
    if found:
        raise TubergradeError("\n".join(found))
