from types import SimpleNamespace

from posewire.condensation.primary import Primary


def people(*heights):
    return [
        SimpleNamespace(id=who, score=1.0, box=(0, 0, 0.4 * height, height))
        for who, height in enumerate(heights, 1)
    ]


def test_it_passes_only_to_someone_clearly_more_prominent_for_a_second():
    primary = Primary()
    script = [people(100)] + [people(100, 110)] * 30 + [people(100, 300)] * 12 + [[]]
    ids = [primary.update(each, step / 8) for step, each in enumerate(script)]
    assert ids == [1] * 39 + [2] * 4 + [None]
