"""Write the trainers' images."""

from dataclasses import replace

from tubergrade.datasets.augment import augment
from tubergrade.datasets.samples import read_samples, write_samples
from tubergrade.datasets.settings import AugmentSettings
from tubergrade.drawing import sheet_of_samples
from tubergrade.images import write_image
from tubergrade.parallel import each
from tubergrade.workflow.datasets import side_of
from tubergrade.workflow.outputs import PREVIEW, Job, Summary


def run(job: Job, settings: AugmentSettings) -> Summary:
    names = {key: job.summary("split")[key] for key in ("classes", "defects")}
    counts = {side: _write(job, side, settings) for side in ("train", "val")}
    first = read_samples(job.out / "train", job.out / "train", limit=10)
    write_image(job.out / PREVIEW, sheet_of_samples(first, names["classes"]))
    return counts | names


def _write(job: Job, side: str, settings: AugmentSettings) -> int:
    (out := job.out / side).mkdir()
    # Without metadata, so that correcting it retrains nothing.
    samples = [replace(sample, metadata={}) for sample in side_of(job, side)]
    copies = each(lambda sample: augment(sample, side == "train", settings, out), samples, "augment")
    return write_samples(out, (copy for own in copies for copy in own))
