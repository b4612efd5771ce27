import os

import pytest

os.environ.setdefault("ROS_DOMAIN_ID", str(100 - os.getpid() % 20))


def pytest_pycollect_makemodule(module_path, parent):
    return _NeedsRos.from_parent(parent, path=module_path)


class _NeedsRos(pytest.Module):
    def collect(self):
        pytest.importorskip("ir_msgs.msg", reason="ROS is not sourced: run the tests with `make test`")
        return super().collect()
