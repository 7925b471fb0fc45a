"""Start other programs, and end them with all that they started."""

import os
import subprocess
import sysconfig
from collections.abc import Callable, Iterable
from contextlib import suppress
from threading import Thread
from typing import Any

import psutil


def tools_environment() -> dict[str, str]:
    """Put this installation's programs first, so that it need not be activated."""
    return {**os.environ, "PATH": os.pathsep.join([sysconfig.get_path("scripts"), os.environ.get("PATH", "")])}


def run_to_end(command: str, on_line: Callable[[str], object], **options: Any) -> int:
    """Run a command, hand over each line of its stderr, and give its exit status."""
    process = subprocess.Popen(command, stderr=subprocess.PIPE, text=True, errors="replace", **options)
    reader = Thread(target=_hand_over, args=(process.stderr, on_line), daemon=True)
    reader.start()
    try:
        # With a timeout it polls, and so notices a Ctrl-C that another thread took.
        while process.poll() is None:
            with suppress(subprocess.TimeoutExpired):
                process.wait(1)
        return process.returncode
    finally:
        stop(process)
        reader.join(5)  # something that it left running may keep the pipe open


def stop(process: subprocess.Popen[Any]) -> None:
    """End a process and all that it started."""
    if process.poll() is None:
        family = [*psutil.Process(process.pid).children(recursive=True), psutil.Process(process.pid)]
        for signal in (psutil.Process.terminate, psutil.Process.kill):
            for member in family:
                with suppress(psutil.NoSuchProcess):
                    signal(member)
            _, family = psutil.wait_procs(family, timeout=5)


def _hand_over(lines: Iterable[str], on_line: Callable[[str], object]) -> None:
    for line in lines:
        on_line(line)
