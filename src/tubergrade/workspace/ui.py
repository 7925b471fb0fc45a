"""Dagster's and MLflow's pages, on loopback."""

import http.client
import json
import signal
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, closing, suppress

from tubergrade.core.errors import TubergradeError
from tubergrade.core.files import hash_file, write_text
from tubergrade.workspace.extensions import EXTENSIONS
from tubergrade.workspace.mlflow.address import PORT_FILE, page, pages_url
from tubergrade.workspace.mlflow.store import Store
from tubergrade.workspace.params import PARAMS
from tubergrade.workspace.pipeline import Pipeline
from tubergrade.workspace.processes import stop, tools_environment
from tubergrade.workspace.workspace import Workspace

HOST = "127.0.0.1"
_RELOAD = json.dumps({"query": "mutation { reloadWorkspace { __typename } }"})


def serve(workspace: Workspace, dagster_port: int, mlflow_port: int) -> None:
    """Serve until Ctrl-C. Dagster is reloaded when params, extensions or photos change, so it shows what is stale."""
    Pipeline.synced(workspace)
    store = Store(workspace.root)
    servers = {"dagster": (dagster_port, ["dev", "--workspace", "workspace.yaml"])}
    if not store.served:
        servers["mlflow"] = (mlflow_port, ["ui", "--backend-store-uri", store.uri, "--workers", "1"])
    for name, (port, _) in servers.items():
        if _listening(port):
            raise TubergradeError(f"port {port} is in use; choose another with --{name}-port")
    write_text(workspace.root / PORT_FILE, str(mlflow_port))
    # MLflow's job runners serve only its generative-AI features.
    environment = tools_environment() | {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with ExitStack() as stack, suppress(KeyboardInterrupt):
        running = {}
        for name, (port, arguments) in servers.items():
            command = [sys.executable, "-m", name, *arguments, "--host", HOST, "--port", str(port)]
            log = stack.enter_context((workspace.scratch / f"{name}.log").open("wb"))
            running[name] = subprocess.Popen(command, cwd=workspace.root, env=environment, stdout=log, stderr=log)
            stack.callback(stop, running[name])
        mlflow_url = f"{pages_url(workspace.root)}/{page('experiments')}"
        shown, announced = _inputs(workspace), False
        while not (ended := [name for name, process in running.items() if process.poll() is not None]):
            start = time.monotonic()
            if not announced and (announced := all(_listening(port) for port, _ in servers.values())):
                print(f"Dagster: http://{HOST}:{dagster_port}\nMLflow:  {mlflow_url}\nCtrl-C stops them.", flush=True)
            if announced and (now := _inputs(workspace)) != shown:
                shown = now
                _reload(dagster_port)
            else:
                time.sleep(1 + 10 * (time.monotonic() - start))
        raise TubergradeError(f"{ended[0]} stopped; see {workspace.scratch / ended[0]}.log")


def _inputs(workspace: Workspace) -> list[str]:
    """Empty in the moment that an editor replaces a file."""
    with suppress(OSError):
        files = [workspace.root / PARAMS, *sorted(workspace.root.glob(f"{EXTENSIONS}/*.py"))]
        return [*map(hash_file, files), workspace.raw_state()]
    return []


def _listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((HOST, port)) == 0


def _reload(port: int) -> None:
    with closing(http.client.HTTPConnection(HOST, port)) as connection, suppress(OSError):
        connection.request("POST", "/graphql", _RELOAD, {"Content-Type": "application/json"})
        connection.getresponse().read()
