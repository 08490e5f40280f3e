import pytest

import lpcd


def edges_of(graph):
    """Map each edge's sorted ids, as text, to its weight."""
    frame = lpcd.as_graph(graph).to_frame()
    weights = frame["weight"] if "weight" in frame else [1.0] * len(frame)
    return {tuple(sorted(map(str, ends))): w for *ends, w in zip(frame.source, frame.target, weights, strict=True)}


@pytest.fixture
def save(tmp_path):
    def save(content, name="edges.csv"):
        (path := tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save


@pytest.fixture
def read(save):
    return lambda content, name="edges.csv", **options: lpcd.read_graph(save(content, name), **options)
