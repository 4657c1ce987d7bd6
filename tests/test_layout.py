from pathlib import Path

ROOT = Path(__file__).parents[1]


def test_the_networks_fit_in_twelve_megabytes():
    sizes = [
        file.stat().st_size for file in (ROOT / "stream" / "posewire" / "models").glob("*.onnx")
    ]
    assert len(sizes) == 2
    assert sum(sizes) < 12e6
