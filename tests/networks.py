from tubergrade.models.detection.catalogue import STOCK_PREFIX
from tubergrade.models.registry import model_names

DETECTORS, SEGMENTERS = model_names("detector"), model_names("segmenter")

# Of Ultralytics' stock models, the smallest of each family: the others differ only in width and depth.
DETECTOR_NAMES = [name for name in DETECTORS if not name.startswith(STOCK_PREFIX) or name.endswith("n")]
