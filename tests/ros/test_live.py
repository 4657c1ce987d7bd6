import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest
import yaml

from posewire.outputs.ros_messages import NAMESPACE, TOPICS
from tools.processes import posewire
from tools.ros_samples import ISOLATED

ROOT = Path(__file__).parents[2]


@pytest.mark.skipif(not find_spec("rclpy") or sys.platform != "linux", reason="needs rclpy")
def test_with_a_real_rclpy():
    if subprocess.run([*ISOLATED, "true"], capture_output=True, check=False).returncode:
        pytest.skip("needs a network namespace of its own")
    command = [*ISOLATED, sys.executable, "-m", "pytest", "-q", "tests/ros/isolated.py"]
    result = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stdout + result.stderr


@pytest.mark.skipif(bool(find_spec("rclpy")), reason="needs there to be no rclpy")
@pytest.mark.parametrize("arguments", [["ros2:///image"], ["demo://", "--out", "ros2://"]])
def test_without_rclpy_the_error_says_where_to_get_it(arguments):
    result = posewire("track", *arguments)
    assert result.returncode
    assert "setup.bash" in result.stderr
    assert "Traceback" not in result.stderr


def test_rviz_shows_our_topics():
    config = yaml.safe_load((ROOT / "ros" / "posewire.rviz").read_text(encoding="utf-8"))
    displays = config["Visualization Manager"]["Displays"]
    shown = {each["Topic"]["Value"]: each["Class"] for each in displays if "Topic" in each}
    for name in ("markers", "people"):
        assert shown[f"{NAMESPACE}/{name}"].split("/")[-1] == TOPICS[name].split("/")[-1]
