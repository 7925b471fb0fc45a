from tubergrade.models.detection.settings import DETECTORS, STOCK_PREFIX

# Of Ultralytics' stock models, the smallest of each family: the others differ only in width and depth.
DETECTOR_NAMES = [name for name in DETECTORS if not name.startswith(STOCK_PREFIX) or name.endswith("n")]
