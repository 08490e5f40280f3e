import numpy as np
import pytest
import torch

from lpcd.ops.compiled import in_parallel, over_segments


@pytest.fixture(autouse=True)
def three_threads(monkeypatch):
    monkeypatch.setattr(torch, "get_num_threads", lambda: 3)


def test_the_parts_come_back_in_order_even_when_nested():
    def squares(start, stop):
        return np.concatenate(in_parallel(lambda at, to: np.arange(start + at, start + to) ** 2, stop - start, 2))

    np.testing.assert_array_equal(np.concatenate(in_parallel(squares, 500, 7)), np.arange(500) ** 2)


@pytest.mark.parametrize("failing", [0, 99])
def test_an_error_in_any_part_reaches_the_caller(failing):
    with pytest.raises(ZeroDivisionError):
        in_parallel(lambda start, stop: [1 / (at - failing) for at in range(start, stop)], 100, 5)


def test_each_segment_is_visited_once_whatever_the_lengths():
    bounds = np.cumsum([0, 0, 3, 500, 0, 1, 1, 40, 2])
    parts = over_segments(lambda start, stop: list(range(start, stop)), bounds, 10)
    assert [at for part in parts for at in part] == list(range(8))
