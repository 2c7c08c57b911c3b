import numpy as np

from textsmm.files import write_npy


def test_blocks_of_any_order_and_type_are_saved_as_one_array(tmp_path):
    rows = np.arange(3000, dtype=np.float32).reshape(-1, 3)
    write_npy(tmp_path / "rows.npy", [rows[:5], np.asfortranarray(rows[5:50]), rows[50:].astype(np.float64)])
    np.testing.assert_array_equal(np.load(tmp_path / "rows.npy"), rows, strict=True)
