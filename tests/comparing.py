import numpy as np


def assert_same_people(first, second, tolerance_px):
    assert len(first) == len(second)
    for one, other in zip(first, second, strict=True):
        assert [person["id"] for person in one["people"]] == [
            person["id"] for person in other["people"]
        ]
        for a, b in zip(one["people"], other["people"], strict=True):
            np.testing.assert_allclose(a["joints"], b["joints"], atol=tolerance_px)
            np.testing.assert_allclose(a["box"], b["box"], atol=tolerance_px)
