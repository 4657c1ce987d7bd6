from pathlib import Path

ROOT = Path(__file__).parents[1]


def test_the_networks_fit_in_twenty_megabytes():
    sizes = [
        file.stat().st_size for file in (ROOT / "stream" / "posewire" / "models").glob("*.onnx")
    ]
    assert len(sizes) == 3
    assert sum(sizes) < 20e6
