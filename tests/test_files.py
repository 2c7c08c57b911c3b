import signal
import subprocess
import sys

import numpy as np

from textsmm.files import atomic_path, write_npy


def test_blocks_of_any_order_and_type_are_saved_as_one_array(tmp_path):
    rows = np.arange(3000, dtype=np.float32).reshape(-1, 3)
    write_npy(tmp_path / "rows.npy", [rows[:5], np.asfortranarray(rows[5:50]), rows[50:].astype(np.float64)])
    np.testing.assert_array_equal(np.load(tmp_path / "rows.npy"), rows, strict=True)


def write(path, text):
    with atomic_path(path) as draft:
        draft.write_text(text)


def test_the_next_write_clears_a_killed_writers_draft_and_no_other(tmp_path):
    write(path := tmp_path / "a.csv", "old")
    code = (
        "import os, sys; from textsmm.files import atomic_path\n"
        "with atomic_path(sys.argv[1]) as draft: draft.write_text('ha'); os.kill(os.getpid(), 9)"
    )
    assert subprocess.run([sys.executable, "-c", code, path]).returncode == -signal.SIGKILL
    assert path.read_text() == "old" and len(list(tmp_path.iterdir())) == 2
    (tmp_path / ".draft-of-mine").touch()
    with atomic_path(path) as slower:
        slower.write_text("last")
        write(path, "new")
    assert path.read_text() == "last"
    assert sorted(file.name for file in tmp_path.iterdir()) == [".draft-of-mine", "a.csv"]


def test_a_private_file_stays_private_when_it_is_replaced(tmp_path):
    write(path := tmp_path / "a.csv", "old")
    path.chmod(0o600)
    write(path, "new")
    assert path.stat().st_mode & 0o777 == 0o600
