"""Real servers on loopback."""

import socket
import subprocess
import time
from contextlib import ExitStack, contextmanager

from tubergrade.workspace.processes import stop, tools_environment


def free_ports(count):
    with ExitStack() as stack:
        return [stack.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in range(count)]


def eventually(condition, seconds=240):
    deadline = time.monotonic() + seconds
    asked = time.monotonic()
    while not (result := condition()):
        assert time.monotonic() < deadline, f"{condition} did not hold within {seconds} s"
        time.sleep(min(5, 0.05 + 4 * (time.monotonic() - asked)))  # a costly question must not starve the server
        asked = time.monotonic()
    return result


def listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def running(folder, *command, port=None, **variables):
    process = subprocess.Popen(list(map(str, command)), cwd=folder, env=tools_environment() | variables)
    try:
        if port:
            eventually(lambda: process.poll() is not None or listening(port))
            assert process.poll() is None, f"{command} ended with {process.returncode}"
        yield process
    finally:
        stop(process)
