"""The pipeline, one file for each step. Each imports its heavy libraries in its body, so that `status` stays quick."""

from tubergrade.assets.audit import audit
from tubergrade.assets.augment import augment
from tubergrade.assets.compare import compare
from tubergrade.assets.convert import convert
from tubergrade.assets.evaluate_detector import evaluate_detector
from tubergrade.assets.evaluate_segmenter import evaluate_segmenter
from tubergrade.assets.export_detector import export_detector
from tubergrade.assets.export_segmenter import export_segmenter
from tubergrade.assets.ingest import ingest
from tubergrade.assets.matte import matte
from tubergrade.assets.promote import promote
from tubergrade.assets.scenes import scenes
from tubergrade.assets.split import split
from tubergrade.assets.study import study
from tubergrade.assets.train_detector import train_detector
from tubergrade.assets.train_segmenter import train_segmenter

STEPS = (
    ingest,
    convert,
    matte,
    split,
    augment,
    scenes,
    audit,
    train_detector,
    export_detector,
    evaluate_detector,
    train_segmenter,
    export_segmenter,
    evaluate_segmenter,
    compare,
    promote,
    study,
)
