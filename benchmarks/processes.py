"""Commands and servers, started as a user would start them."""

import json
import os
import shlex
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple
from urllib.request import Request, urlopen

import psutil

from benchmarks.common import timed, watching_memory


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def _start(command: str, folder: Path, environment: dict[str, str], **streams: Any) -> psutil.Popen:
    """Programs are those beside this Python, whether or not its environment is active."""
    path = {"PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])}
    return psutil.Popen(shlex.split(command), cwd=folder, env=os.environ | path | environment, **streams)


def run(command: str, folder: Path, **environment: str) -> Cost:
    """The time from a cold start, and the peak memory with any workers, mapped files included."""
    started = time.perf_counter()
    child = _start(command, folder, environment, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
    with watching_memory(child) as megabytes:
        errors = child.communicate()[1]
    assert child.returncode == 0, f"{command} failed:\n{errors}"
    return Cost(time.perf_counter() - started, megabytes[1])


def _ask(port: int, texts: list[str], output: str) -> list[Any]:
    body = json.dumps({"inputs": texts, "params": {"output": output}}).encode()
    request = Request(f"http://127.0.0.1:{port}/invocations", body, {"Content-Type": "application/json"})
    with urlopen(request) as response:
        answers = json.load(response)["predictions"]
    assert len(answers) == len(texts)
    return answers


def _await_answer(server: psutil.Popen, port: int, log: Path) -> None:
    while server.poll() is None:
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", port)) == 0:
                _ask(port, ["a first text"], "labels")
                return
        time.sleep(0.05)
    raise RuntimeError(f"the server stopped:\n{log.read_text()}")


@contextmanager
def serving(model: Path) -> Iterator[tuple[Callable[[list[str], str], list[Any]], float]]:
    """Yields how to ask the server, and the seconds to its first answer."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with (log := model.with_name("server.log")).open("w") as stream:
        command = f"textsmm serve {model.name} --port {port}"
        server = _start(command, model.parent, {}, stdout=stream, stderr=stream)
    try:
        yield partial(_ask, port), timed(_await_answer, server, port, log)[1]
    finally:
        with suppress(psutil.NoSuchProcess):
            server.terminate()
        server.wait()
