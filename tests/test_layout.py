import zlib
from pathlib import Path

ROOT = Path(__file__).parents[1]


def test_the_models_leave_room_for_the_code_in_a_wheel_of_25_megabytes():
    files = (ROOT / "stream" / "posewire" / "models").iterdir()
    assert 1e6 < sum(len(zlib.compress(file.read_bytes())) for file in files) < 24e6
