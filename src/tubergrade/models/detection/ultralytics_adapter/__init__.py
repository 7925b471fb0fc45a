"""Everything that touches Ultralytics, whose version is pinned. Importing this package makes its import harmless."""

import atexit
import os
import shutil
import tempfile

import cv2
import torch  # noqa: F401  # before Ultralytics limits it to one thread
from PIL import Image

# A private settings folder keeps the user's own integrations and sync settings out of these runs.
_SETTINGS_FOLDER = tempfile.mkdtemp(prefix="tubergrade-")
atexit.register(shutil.rmtree, _SETTINGS_FOLDER, ignore_errors=True)
os.environ.update(YOLO_CONFIG_DIR=_SETTINGS_FOLDER, YOLO_VERBOSE="false")

_open, _threads = Image.open, cv2.getNumThreads()
from ultralytics.utils import SETTINGS  # noqa: E402

Image.open = _open
cv2.setNumThreads(_threads)
SETTINGS.update({name: False for name, value in SETTINGS.items() if value is True})
