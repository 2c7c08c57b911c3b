"""Importing the libraries once for a whole `dvc repro`, instead of once for each stage.

DVC starts a process for each stage, and on a small corpus its imports outlast its work. So the first stage
with work to do leaves a server behind, which imports the libraries and forks a copy of itself for each stage.
The process that DVC started lends that copy its streams, and exits with its status. The server ends with DVC.

This needs Linux, where such a fork is safe. Elsewhere, or if no server answers, a stage runs as it started.
"""

import gc
import hashlib
import json
import os
import select
import signal
import socket
import struct
import sys
from contextlib import suppress
from importlib import import_module

_PRELOADED = ("textsmm.workflow.command", "textsmm.workflow.training", "textsmm.smm.base", "sklearn.cluster")
# Imported while the report is made, where they spoil no model's time.
_FOR_PUBLISHING = ("textsmm.workflow.tracking", "mlflow.store.tracking.sqlalchemy_store", "matplotlib.figure")
# They are all of a run that has nothing to do, which is quicker without a server.
_FIRST, _LAST = ["check"], ["publish"]
_IDLE_SECONDS = 10
_STREAMS = (0, 1, 2)
_STARTED = b"+"


def continue_in_fork(arguments: list[str]) -> list[str]:
    """Return a stage's arguments in the process that is to run it. If that is another, this one exits."""
    if "DVC_STAGE" not in os.environ or not hasattr(os, "pidfd_open"):
        return arguments
    with suppress(OSError):
        address = _address()
        if arguments not in (_FIRST, _LAST) and (forked := _start_server(address)) is not None:
            return forked
        with _socket() as connection:
            connection.connect(address)
            if _is_ours(connection):
                _hand_over(arguments, connection)
    return arguments


def _address() -> str:
    """One for each run of DVC, which is our parent, and for all that a fork would inherit."""
    environment = sorted(pair for pair in os.environ.items() if pair[0] != "DVC_STAGE")
    run = os.getppid(), os.readlink("/proc/self/ns/pid"), os.getcwd(), sys.executable, environment  # noqa: PTH109, PTH115
    return "\0textsmm-" + hashlib.sha256(ascii(run).encode()).hexdigest()


def _socket() -> socket.socket:
    return socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)


def _is_ours(connection: socket.socket) -> bool:
    """The address is not a file, so it has no permissions to keep other users out."""
    _, user, _ = struct.unpack("iII", connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12))
    return bool(user == os.geteuid())


def _hand_over(arguments: list[str], connection: socket.socket) -> None:
    """Exit as the stage's fork does, or return if the server made none."""
    socket.send_fds(connection, [json.dumps(arguments).encode()], _STREAMS)
    # Ctrl-C ends the server. It reaches the fork too, which holds the connection until it has tidied up.
    interrupts, answers = [], b""
    before = signal.signal(signal.SIGINT, lambda number, _: interrupts.append(number))
    with suppress(ConnectionError):
        while answer := connection.recv(1):
            answers += answer
    signal.signal(signal.SIGINT, before)
    if status := answers.removeprefix(_STARTED):
        sys.exit(status[0])
    if answers or interrupts:
        sys.exit(128 + (signal.SIGINT if interrupts else signal.SIGKILL))


def _start_server(address: str) -> list[str] | None:
    """Returns None in the process that called, and a stage's arguments in each of the server's forks."""
    with _socket() as listener:
        try:
            listener.bind(address)
        except OSError:  # It is running.
            return None
        listener.listen()
        dvc = os.pidfd_open(os.getppid())
        if os.fork():
            return None
        with suppress(BaseException):  # A stage then runs by itself, and meets any real error there.
            # Whoever reads DVC's output must not wait for the server.
            nowhere = os.open(os.devnull, os.O_RDWR)
            for stream in _STREAMS:
                os.dup2(nowhere, stream)
            for module in _PRELOADED:
                import_module(module)
            gc.freeze()
            if (arguments := _serve(listener, dvc)) is not None:
                return arguments
        os._exit(1)


def _serve(listener: socket.socket, dvc: int) -> list[str] | None:
    """Answer each stage with `_STARTED` and then its exit status, until the run ends."""
    while listener.fileno() in select.select([listener.fileno(), dvc], [], [], _IDLE_SECONDS)[0]:
        with listener.accept()[0] as connection:
            if not _is_ours(connection):
                continue
            message, streams, _, _ = socket.recv_fds(connection, 1 << 16, len(_STREAMS))
            arguments: list[str] = json.loads(message)
            if arguments == _FIRST:  # Another run by the same process: the code may have changed.
                break
            connection.send(_STARTED)
            if (fork := os.fork()) == 0:
                for stream, lent in zip(_STREAMS, streams, strict=True):
                    os.dup2(lent, stream)
                connection.detach()
                return arguments
            for lent in streams:
                os.close(lent)
            with suppress(ImportError):
                for module in _FOR_PUBLISHING if arguments == ["report"] else ():
                    import_module(module)
            status = _wait(fork, connection)
            connection.send(bytes([status]))
            if status or arguments == _LAST:
                break
    return None


def _wait(fork: int, connection: socket.socket) -> int:
    """Its exit status, as a shell gives it. Killing the process that DVC started kills the fork."""
    ended = os.pidfd_open(fork)
    if ended not in select.select([ended, connection.fileno()], [], [])[0]:
        os.kill(fork, signal.SIGKILL)
    os.close(ended)
    status = os.waitstatus_to_exitcode(os.waitpid(fork, 0)[1])
    return status if status >= 0 else 128 - status
