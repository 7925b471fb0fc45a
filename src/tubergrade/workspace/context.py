"""What a step is given to work with."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from tubergrade.core.errors import TubergradeError
from tubergrade.core.samples import Sample, read_samples
from tubergrade.workspace.outputs import Outputs
from tubergrade.workspace.step import Each, Stage, Step


@dataclass(frozen=True)
class StepContext(Outputs):
    """A step's place in the workspace. `folder` and `summary` give the outputs of the steps before it."""

    stage: Stage
    out: Path  # an empty folder, which becomes the output
    scratch: Path  # an empty folder, which is deleted when the stage ends
    cache: Path  # private, and lasts as long as the stage's code and params stay the same
    items: Mapping[Each, Sequence[str]]
    inputs: Sequence[Stage]
    inputs_hash: str  # of all that it reads
    start: Path | None  # the weights that a training starts from
    ancestors: Sequence[int]  # the versions that any variant starts from
    hashes: dict[str, str] = field(default_factory=dict)  # by path in `out`, where the step knows them already

    @property
    def item(self) -> str:
        """The batch or the variant that it runs for, if any."""
        return self.stage.item

    @property
    def batches(self) -> Sequence[str]:
        """Its own batch, or all of them for a step that does not run for each."""
        if self.stage.step.each == "batch":
            return [self.item]
        return self.items["batch"]

    def folder(self, step: Step | str, item: str = "") -> Path:
        """Give the output of a step that this one depends on. A change in any other would not rerun it.

        Args:
            step: The step, or its name.
            item: Its batch or variant, if it runs for each.
        """
        name = step.name if isinstance(step, Step) else step
        is_upstream = any(source.name == name or source.step.follows(name) for source in self.inputs)
        if not is_upstream and name not in ("raw", self.stage.name):
            raise TubergradeError(f"{self.stage.name} reads {name}, so add that to its deps")
        return super().folder(name, item)

    def samples(self) -> list[Sample]:
        """Read the labelled photos of its batches, as `convert` wrote them."""
        samples = []
        for batch in self.batches:
            samples += read_samples(self.folder("convert", batch), self.folder("raw", batch))
        return samples

    def remember[Item, Result](
        self,
        work: Callable[[Item], Result],
        keyed: Sequence[tuple[str, Item]],
        name: str = "results",
        intact: Callable[[Result], bool] | None = None,
    ) -> Iterator[Result]:
        """Do the work on each item whose key is new, in parallel, and give all results in order."""
        from tubergrade.workspace.photo_cache import remembered

        return remembered(work, keyed, self.cache / name, self.stage.name, intact)
