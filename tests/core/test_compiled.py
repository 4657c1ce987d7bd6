import subprocess
import sys

from posewire.core.compiled import code_key

# In a process of its own, where no other test has compiled anything.
SIGNATURES = """
import numpy as np
from posewire import Tracker
from posewire.core.compiled import KERNELS
from posewire.demo.world import Scene, demo_scene

tracker = Tracker()
before = [len(each.signatures) for each in KERNELS]
frames = [demo_scene().render(time_s)[0] for time_s in np.arange(30) / 10]
cut_off = [image[:300] for image in frames[::4]]
for index, image in enumerate([*frames, Scene().empty(), *frames[::-4], *cut_off]):
    frozen = np.roll(image, 3 * index * (index > 20), axis=1)[:, ::-1]
    frozen.flags.writeable = False
    tracker.update(frozen, index / 10)
late = [each.__name__ for each, count in zip(KERNELS, before) if len(each.signatures) != count]
print(late, max(before))
"""


def test_nothing_compiles_in_mid_stream_and_no_kernel_has_two_signatures():
    """The stages compile side by side, and numba would give both signatures the same file."""
    assert subprocess.check_output([sys.executable, "-c", SIGNATURES], text=True).strip() == "[] 1"


def test_the_kernels_cache_is_keyed_on_every_file_of_the_package(tmp_path):
    (tmp_path / "deep").mkdir()
    (tmp_path / "kernel.py").write_text("from deep.constants import MODES")
    keys = []
    for modes in (3, 4, 3):
        (tmp_path / "deep" / "constants.py").write_text(f"MODES = {modes}")
        keys.append(code_key(tmp_path))
    assert keys[0] == keys[2] != keys[1]
