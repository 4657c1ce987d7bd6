import ast
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
LAYERS = ["posewire", "posewire_nodes", "posewire_launch", "tools", "tests", "torch"]


@pytest.mark.parametrize(("folder", "layer"), [("stream", 0), ("nodes", 1), ("launch", 2)])
def test_imports_go_one_way(folder, layer):
    imported = set()
    for file in (ROOT / folder).rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
            names = (
                [node.module]
                if isinstance(node, ast.ImportFrom)
                else [alias.name for alias in node.names]
                if isinstance(node, ast.Import)
                else []
            )
            imported |= {name.partition(".")[0] for name in names}
    assert "posewire" in imported
    assert imported.isdisjoint(LAYERS[layer + 1 :])


def test_the_networks_fit_in_twelve_megabytes():
    sizes = [
        file.stat().st_size for file in (ROOT / "stream" / "posewire" / "models").glob("*.onnx")
    ]
    assert len(sizes) == 2
    assert sum(sizes) < 12e6
