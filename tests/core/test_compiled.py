import subprocess
import sys

from posewire.core.compiled import code_key

SIGNATURES = """
from posewire import Tracker
from posewire.core.compiled import KERNELS
Tracker()
print(max(len(each.signatures) for each in KERNELS))
"""


def test_at_the_defaults_no_kernel_has_two_signatures():
    """The stages compile side by side, and numba would give both signatures the same file."""
    assert subprocess.check_output([sys.executable, "-c", SIGNATURES], text=True).strip() == "1"


def test_the_kernels_cache_is_keyed_on_every_file_of_the_package(tmp_path):
    (tmp_path / "deep").mkdir()
    (tmp_path / "kernel.py").write_text("from deep.constants import MODES")
    keys = []
    for modes in (3, 4, 3):
        (tmp_path / "deep" / "constants.py").write_text(f"MODES = {modes}")
        keys.append(code_key(tmp_path))
    assert keys[0] == keys[2] != keys[1]
