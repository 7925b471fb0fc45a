"""A workspace's stages, and which of them reads which. The DVC stages and the Dagster assets are both made from it."""

from collections.abc import Iterable, Mapping, Sequence

from tubergrade.core.errors import TubergradeError
from tubergrade.studies.settings import Training
from tubergrade.workspace.step import Each, Stage, Step


class Graph:
    def __init__(
        self, steps: Sequence[Step], items: Mapping[Each, Sequence[str]], trainings: Mapping[str, Sequence[Training]]
    ) -> None:
        """Put the stages in running order.

        Args:
            steps: tubergrade's own steps and the workspace's.
            items: The names of the batches, of each kind's variants, and of the studies.
            trainings: What each study trains.
        """
        self.items = items
        self._needs = {step.name: _needs_of(step, steps) for step in steps}
        self.steps = {step.name: step for step in _in_order(steps, self._needs)}
        self._studied = {study: self._stages_of(its_trainings) for study, its_trainings in trainings.items()}

        studied = dict.fromkeys(stage for stages in self._studied.values() for stage in stages)
        self.stages: list[Stage] = []
        for name in self.steps:
            self.stages += self.of(name)
            self.stages += [stage for stage in studied if stage.name == name]

    def stage(self, name: str, item: str = "") -> Stage:
        return Stage.of(self.steps[name], item)

    def of(self, name: str) -> list[Stage]:
        """List a step's stages, without those of the studies' trainings."""
        each = self.steps[name].each
        if each is None:
            return [self.stage(name)]
        return [self.stage(name, item) for item in self.items[each]]

    def named(self, name: str) -> list[Stage]:
        """List the stages that a user means by a step's name, or by one stage's."""
        if name in self.steps:
            return self.of(name)
        return [stage for stage in self.stages if str(stage) == name]

    def needs(self, step: Step) -> list[Step]:
        """List the steps that this one reads, and those that were declared to feed it."""
        return self._needs[step.name]

    def inputs(self, stage: Stage) -> list[Stage]:
        alike, pooled = [], []
        for source in self.needs(stage.step):
            if source.each == stage.step.each:
                alike.append(Stage.of(source, stage.item))
            else:
                pooled += self.of(source.name)
        studied = self._studied[stage.item] if stage.step.each == "study" else []
        return [*alike, *studied, *pooled]

    def upstream(self, stages: Iterable[Stage]) -> set[Stage]:
        """Gather these stages, and all that they need."""
        found = set(stages)
        for stage in reversed(self.stages):
            if stage in found:
                found.update(self.inputs(stage))
        return found

    def downstream(self, stages: Iterable[Stage]) -> set[Stage]:
        """Gather these stages, and all that need them."""
        found = set(stages)
        for stage in self.stages:
            if found.intersection(self.inputs(stage)):
                found.add(stage)
        return found

    def _stages_of(self, trainings: Sequence[Training]) -> list[Stage]:
        stages = []
        for training in trainings:
            stages += [Stage.of(step, training.name) for step in self.steps.values() if step.each == training.kind]
        return stages


def _needs_of(step: Step, steps: Sequence[Step]) -> list[Step]:
    needs = [*step.deps, *(other for other in steps if step in other.feeds)]
    for source in needs:
        if not source.in_dvc or source.each == "study":
            raise TubergradeError(f"{step.name} cannot follow {source.name}; let it follow an earlier step")
        if step.each == "batch" and source.each != "batch":
            raise TubergradeError(f"{step.name} runs for each batch, so it cannot follow {source.name}, which does not")
    return needs


def _in_order(steps: Sequence[Step], needs: Mapping[str, Sequence[Step]]) -> list[Step]:
    """Keep the given order, except that each step comes after those that it needs."""
    ordered: list[Step] = []

    def place(step: Step, path: list[str]) -> None:
        if step.name in path:
            raise TubergradeError(f"these steps wait for each other: {', '.join(path)}; correct their deps and feeds")
        if step not in ordered:
            for source in needs[step.name]:
                place(source, [*path, step.name])
            ordered.append(step)

    for step in steps:
        place(step, [])
    return ordered
