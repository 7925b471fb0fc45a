"""Frames from a video file, a camera or a stream, and an annotated video."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import count
from pathlib import Path
from queue import Empty, Full, Queue
from threading import Event, Thread

import cv2

from tubergrade.core.errors import TubergradeError
from tubergrade.core.images import Array, size_of

VIDEO_SUFFIXES = {".mp4", ".m4v", ".mov", ".avi", ".mkv", ".webm", ".mpg", ".mpeg", ".ts", ".mts", ".wmv"}
VIDEO_SUFFIXES |= {".mjpeg", ".mjpg"}
_URL = re.compile(r"(\w+://)(?:.*@)?([^?#]*)")
_SILENCE_MS = 10_000  # after which a stream counts as lost
_WAITING = 4  # live frames; any more are dropped
_WHOLE = 0.98  # of the frames that a file declares, which is an estimate in some containers
_USUAL_RATE = 25


def is_video(given: str) -> bool:
    path = Path(given)
    return (path.suffix.lower() in VIDEO_SUFFIXES and path.is_file()) or bool(_URL.match(given)) or _is_camera(given)


def _is_camera(given: str) -> bool:
    return given.isdecimal() and not Path(given).exists()


class Source:
    def __init__(self, given: str) -> None:
        # FFmpeg's and OpenCV's own messages would show a URL's password.
        os.environ["OPENCV_FFMPEG_LOGLEVEL"] = "-8"
        cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)
        url, camera = _URL.match(given), _is_camera(given)
        self.name = f"camera {given}" if camera else "".join(url.groups()) if url else Path(given).name
        if camera:
            self._capture = cv2.VideoCapture(min(int(given), 99))
        else:
            limits = [cv2.CAP_PROP_OPEN_TIMEOUT_MSEC, _SILENCE_MS, cv2.CAP_PROP_READ_TIMEOUT_MSEC, _SILENCE_MS]
            self._capture = cv2.VideoCapture(given if url else str(Path(given).absolute()), cv2.CAP_FFMPEG, limits)
        if not self._capture.isOpened():
            fix = "check that it is on, and not in use" if camera or url else "copy or save it again"
            raise TubergradeError(f"{self.name} cannot be opened as a video; {fix}")
        self.length = max(0, int(self._capture.get(cv2.CAP_PROP_FRAME_COUNT)))
        self.rate = rate if 0 < (rate := self._capture.get(cv2.CAP_PROP_FPS)) <= 1000 else _USUAL_RATE
        self.size = int(self._capture.get(cv2.CAP_PROP_FRAME_WIDTH)), int(self._capture.get(cv2.CAP_PROP_FRAME_HEIGHT))
        self.live = camera or bool(url and not self.length)
        self.read = self.dropped = 0

    @property
    def ended_early(self) -> bool:
        return self.read < max(1, _WHOLE * self.length - 1)

    def frames(self, stop: Event) -> Iterator[tuple[int, Array]]:
        """Each frame's number and its BGR pixels. Only a live source drops any."""
        return self._latest(stop) if self.live else self._all(stop)

    def _all(self, stop: Event) -> Iterator[tuple[int, Array]]:
        for number in count():
            if stop.is_set() or (bgr := self._capture.read()[1]) is None:
                return self._capture.release()
            self.read += 1
            yield number, bgr

    def _latest(self, stop: Event) -> Iterator[tuple[int, Array]]:
        waiting: Queue[tuple[int, Array]] = Queue(_WAITING)
        done = Event()

        def receive() -> None:
            for frame in self._all(done):
                try:
                    waiting.put_nowait(frame)
                except Full:
                    self.dropped += 1

        (receiver := Thread(target=receive)).start()
        try:
            while (receiver.is_alive() and not done.is_set()) or not waiting.empty():
                with suppress(Empty):
                    yield waiting.get(timeout=0.05)
                if stop.is_set():
                    done.set()
        finally:
            done.set()


class Recorder:
    """An MP4 file, opened at the first picture's size."""

    def __init__(self, path: Path, rate: float) -> None:
        self._path, self._rate, self._writer = path, rate, cv2.VideoWriter()

    def add(self, rgb: Array) -> None:
        if not self._writer.isOpened() and not self._writer.open(
            str(self._path), cv2.CAP_FFMPEG, cv2.VideoWriter.fourcc(*"mp4v"), self._rate, size_of(rgb)
        ):
            raise TubergradeError(f"{self._path} cannot be written; choose another --out")
        self._writer.write(cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR))

    def close(self) -> None:
        self._writer.release()
