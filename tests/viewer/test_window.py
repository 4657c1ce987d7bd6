import os
import shutil
import subprocess

import pytest

from tools.processes import PATIENCE_S, POSEWIRE, free_endpoint


@pytest.mark.skipif(
    not (shutil.which("xvfb-run") and shutil.which("xdotool")), reason="needs Xvfb and xdotool"
)
def test_the_window_opens_and_q_ends_the_run():
    script = (
        '"$@" & window=$(xdotool search --sync --onlyvisible --name "posewire: cam0"); '
        'sleep 1; xdotool mousemove --window "$window" 50 50 windowfocus "$window" key q; wait $!'
    )
    command = [
        "xvfb-run",
        "-a",
        "sh",
        "-c",
        script,
        "sh",
        *POSEWIRE,
        "demo",
        "--publish",
        free_endpoint(),
    ]
    assert subprocess.run(command, timeout=PATIENCE_S, check=False, env=os.environ).returncode == 0
