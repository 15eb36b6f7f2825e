import importlib.util
import sys
from pathlib import Path
from unittest.mock import Mock

import pytest
from numba.core import caching


@pytest.fixture
def double(write, monkeypatch):
    """Loads a module with one kernel anew on each call, as a new process would."""
    path = write(
        "doubling.py", "from rulegen.learners.common.kernels import kernel\n@kernel\ndef f(x): return 2 * x"
    )

    def double(number):
        spec = importlib.util.spec_from_file_location("doubling", path)
        monkeypatch.setitem(sys.modules, "doubling", module := importlib.util.module_from_spec(spec))
        spec.loader.exec_module(module)
        return module.f(number), module.f.stats

    return double


@pytest.mark.parametrize("damage", [("nbi", b""), ("nbi", b"junk"), ("nbc", b"")])
def test_a_damaged_cache_is_compiled_again_and_mended(double, damage):
    [path] = Path(double(1)[1].cache_path).glob(f"doubling*.{damage[0]}")
    path.write_bytes(damage[1])
    assert double(2)[0] == 4
    assert double(2)[1].cache_hits


def test_a_full_disk_only_costs_a_compile(double, monkeypatch):
    monkeypatch.setattr(
        caching.IndexDataCacheFile, "_open_for_write", Mock(side_effect=OSError(28, "No space"))
    )
    assert double(2)[0] == 4
