import os
import time

import pytest
from specloop.engine.base.errors import InputError
from specloop.engine.sandbox import data, tree
from specloop.engine.sandbox.data import snapshot_data


def test_data_is_read_again_only_when_it_may_have_changed(write, tmp_path, monkeypatch):
    root, store = write({"big/a": "a"}), tmp_path / "store"
    monkeypatch.setattr(data, "_CLOCK_TICK_SECONDS", 0.02)
    time.sleep(0.03)
    first = snapshot_data(root, store, ["big"])
    with monkeypatch.context() as patch:
        patch.setattr(tree, "_entry", lambda *_: pytest.fail("the data was read"))
        assert snapshot_data(root, store, ["big"]) == first
    (root / "big/a").touch()
    assert snapshot_data(root, store, ["big"]) == first
    before = (root / "big/a").stat()
    write({"big/a": "b"})
    os.utime(root / "big/a", ns=(before.st_atime_ns, before.st_mtime_ns))
    assert snapshot_data(root, store, ["big"]) != first


def test_a_data_folder_cannot_lead_out_of_the_project(write, tmp_path):
    root = write({"file": ""})
    (root / "link").symlink_to(write({"inner/x": ""}, tmp_path / "elsewhere"))
    for folder, message in (("link", "leads out"), ("link/inner", "leads out"), ("file", "is a file")):
        with pytest.raises(InputError, match=message):
            snapshot_data(root, tmp_path / "store", [folder])
