"""Videos and live streams of the synthetic belt, through the command line."""

import json
import signal
import subprocess
import time
from http.server import BaseHTTPRequestHandler, HTTPServer
from itertools import cycle
from threading import Event, Thread

import cv2
import pytest
from commands import records, summary, tubergrade

from tubergrade.core.images import encode_jpeg
from tubergrade.synthetic.belt import Conveyor
from tubergrade.workspace.processes import tools_environment

BELT = Conveyor(12, size=(320, 240))


@pytest.fixture(scope="module")
def video(tmp_path_factory):
    BELT.write(path := tmp_path_factory.mktemp("belt") / "belt.avi")
    return path


@pytest.fixture
def stream():
    """Starts an MJPEG camera on loopback that sends these frames, and gives its address."""
    servers, done = [], Event()

    def start(frames, pause):
        class Camera(BaseHTTPRequestHandler):
            def do_GET(self):
                self.send_response(200)
                self.send_header("Content-Type", "multipart/x-mixed-replace; boundary=frame")
                self.end_headers()
                for jpeg in frames:
                    head = f"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: {len(jpeg)}\r\n\r\n"
                    self.wfile.write(head.encode() + jpeg + b"\r\n")
                    if done.wait(pause):
                        return

        servers.append(server := HTTPServer(("127.0.0.1", 0), Camera))
        Thread(target=server.handle_request, daemon=True).start()
        return f"http://packer:hunter2@127.0.0.1:{server.server_port}/belt?key=hunter2"

    yield start
    done.set()
    for server in servers:
        server.server_close()


def test_a_video_gives_one_record_a_tuber_and_drops_no_frame(video, model, tmp_path):
    tubergrade(tmp_path, "grade", video, "--out", ".", "--model", model, "--video")
    lot, tubers = summary(tmp_path), records(tmp_path)
    assert (lot["line"]["frames"], lot["line"]["dropped_frames"], lot["cut_short"]) == (BELT.length, 0, None)
    assert abs(len(tubers) - 12) <= 1 and lot["tubers"] == len(tubers)
    assert sorted(tuber["tuber"] for tuber in tubers) == list(range(1, len(tubers) + 1))
    assert sum(tuber["views"] > 5 for tuber in tubers) >= 10
    assert len((tmp_path / "tubers.csv").read_text().splitlines()) == 1 + len(tubers)
    assert cv2.VideoCapture(tmp_path / "annotated.mp4").get(cv2.CAP_PROP_FRAME_COUNT) == BELT.length


def test_a_video_that_breaks_off_says_so_and_one_that_is_none_touches_nothing(video, model, tmp_path):
    (tmp_path / "half.avi").write_bytes(video.read_bytes()[: video.stat().st_size // 2])
    (tmp_path / "text.mp4").write_text("no video")
    assert "breaks off" in tubergrade(tmp_path, "grade", "half.avi", "--out", ".", "--model", model, fails=True)
    assert summary(tmp_path)["verdict"] != "pass" and "only a part" in (tmp_path / "report.html").read_text()
    assert "cannot be opened" in tubergrade(tmp_path, "grade", "text.mp4", "--out", ".", "--model", model, fails=True)
    assert records(tmp_path)


def test_a_stream_that_outruns_the_grader_and_is_lost(stream, model, tmp_path):
    frames = [encode_jpeg(rgb) for rgb in BELT.frames()] * 10
    printed = tubergrade(tmp_path, "grade", stream(frames, 0), "--out", ".", "--model", model, fails=True)
    line = summary(tmp_path)["line"]
    assert "the source was lost" in printed and line["dropped_frames"] > 0
    assert line["frames"] + line["dropped_frames"] == len(frames)
    assert not any("hunter2" in text for text in (printed, *(path.read_text() for path in tmp_path.iterdir())))
    again = tubergrade(tmp_path, "grade", stream(frames, 0), "--out", ".", "--model", model, fails=True)
    assert "earlier run's records" in again


def test_a_sorter_reads_records_meanwhile_and_ctrl_c_leaves_a_whole_report(stream, model, tmp_path):
    address = stream(cycle([encode_jpeg(rgb) for rgb in BELT.frames()]), 0.01)
    command = ["tubergrade", "grade", address, "--out", tmp_path, "--model", model]
    with subprocess.Popen(command, env=tools_environment()) as process:
        lines, deadline = tmp_path / "tubers.jsonl", time.monotonic() + 60
        while not (lines.exists() and lines.read_text().endswith("\n")) and time.monotonic() < deadline:
            time.sleep(0.05)
        process.send_signal(signal.SIGINT)
        assert json.loads(lines.read_text().splitlines()[0])["time"]
    assert process.returncode == 0 and summary(tmp_path)["tubers"] == len(records(tmp_path)) > 1
    assert "</html>" in (tmp_path / "report.html").read_text()
