"""The stages of one run share their imports, and behave as processes of their own."""

import json
import os
import select
import signal
import subprocess
import sys

import pytest

pytestmark = pytest.mark.skipif(not hasattr(os, "pidfd_open"), reason="the server is for Linux")

# A stand-in for a stage, which says where it runs and then does as its last argument says.
STAGE = """
import json, os, sys, time
from textsmm.workflow import fork_server
fork_server._PRELOADED = (os.environ["PRELOADED"],)
arguments = fork_server.continue_in_fork(sys.argv[1:])
try:
    facts = {"pid": os.getpid(), "parent": os.getppid(), "warm": "colorsys" in sys.modules}
    print(json.dumps(facts | {"arguments": arguments}), flush=True)
    exec(arguments[-1] if len(arguments) > 1 else "")
except KeyboardInterrupt:
    time.sleep(0.3)
    open("tidied", "w").close()
    sys.exit(130)
"""


@pytest.fixture
def start(tmp_path):
    """This process stands for DVC."""

    def start(*arguments, preloaded="colorsys", **options):
        environment = os.environ | {"DVC_STAGE": arguments[0], "PRELOADED": preloaded}
        command = [sys.executable, "-c", STAGE, *arguments]
        stage = subprocess.Popen(command, cwd=tmp_path, env=environment, stdout=subprocess.PIPE, **options)
        with stage.stdout:
            return stage, json.loads(stage.stdout.readline())

    yield start
    start("check")[0].wait()


def has_ended(pid):
    try:
        handle = os.pidfd_open(pid)
    except ProcessLookupError:
        return True
    with os.fdopen(handle) as process:
        return bool(select.select([process], [], [], 5)[0])


def test_one_server_forks_each_stage_and_ends_with_the_last(start):
    runs = []
    for arguments in (["check"], ["preprocess"], ["train", "'ü'"], ["publish"]):
        stage, facts = start(*arguments)
        assert (stage.wait(), facts["arguments"]) == (0, arguments)
        runs.append(facts)
    assert [run["warm"] for run in runs] == [False, True, True, True]
    assert len({run["pid"] for run in runs}) == 4
    (server,) = {run["parent"] for run in runs[1:]}
    assert has_ended(server)


def test_a_new_run_gets_a_new_server(start):
    first, before = start("preprocess")
    assert first.wait() == 0
    second, facts = start("check")
    assert (second.wait(), facts["warm"]) == (0, False)
    assert has_ended(before["parent"])


@pytest.mark.parametrize(
    ("action", "status"),
    [("sys.exit(43)", 43), ("1 / 0", 1), ("os.kill(os.getpid(), 9)", 137), ("os.kill(os.getppid(), 9)", 137)],
)
def test_a_stage_that_fails_or_is_killed_is_no_success(start, action, status):
    stage, facts = start("train", action)
    assert (stage.wait(), facts["warm"]) == (status, True)
    assert has_ended(facts["parent"])


def test_killing_the_process_that_dvc_started_ends_the_work(start):
    stage, facts = start("train", "time.sleep(60)")
    stage.kill()
    stage.wait()
    assert facts["pid"] != stage.pid
    assert has_ended(facts["pid"])


def test_ctrl_c_waits_for_the_stage_to_tidy_up(start, tmp_path):
    def with_ctrl_c():  # A test run in the background inherits an ignored one.
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    stage, facts = start("train", "time.sleep(60)", process_group=0, preexec_fn=with_ctrl_c)
    os.killpg(stage.pid, signal.SIGINT)
    assert (stage.wait(), facts["warm"]) == (130, True)
    assert (tmp_path / "tidied").exists()


def test_a_server_that_cannot_start_leaves_the_stage_to_run_by_itself(start):
    stage, facts = start("train", preloaded="no_such_module")
    assert (stage.wait(), facts["pid"]) == (0, stage.pid)


def test_the_server_ends_with_dvc_and_holds_none_of_its_output(tmp_path):
    dvc = "import subprocess, sys; subprocess.run([sys.executable, '-c', sys.argv[1], 'train'], check=True)"
    environment = os.environ | {"DVC_STAGE": "train", "PRELOADED": "colorsys"}
    output = subprocess.check_output([sys.executable, "-c", dvc, STAGE], cwd=tmp_path, env=environment)
    facts = json.loads(output)
    assert facts["warm"]
    assert has_ended(facts["parent"])
