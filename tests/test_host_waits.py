"""On CUDA some operations make the host wait for the card. Counting them on the CPU shows that no inner loop does."""

import networkx as nx
import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode

import lpcd
from lpcd.ops import pacing
from tests.helpers import karate

WAITING = {"_local_scalar_dense", "nonzero", "masked_select", "bincount", "_unique2", "unique_dim", "equal"}


class Waits(TorchDispatchMode):
    count = 0

    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        name, kwargs = operation.overloadpacket.__name__, kwargs or {}
        masked = name == "index" and any(index is not None and index.dtype == torch.bool for index in args[1])
        self.count += name in WAITING or masked or (name == "repeat_interleave" and not kwargs.get("output_size"))
        return operation(*args, **kwargs)


def waits(method, **options):
    with Waits() as seen:
        lpcd.detect_many([karate(), nx.cycle_graph(20)], method, 2, device="cpu", **options)
    return seen.count


def test_training_never_waits():
    def with_epochs(epochs):
        # Leiden runs on the host, so the waits do not vary with what was learnt.
        scorer = {"name": "wlnm", "epochs": epochs}
        return waits("lpgse", rounds=1, em_steps=1, epochs=epochs, scorer=scorer, detector="leiden")

    assert with_epochs(12) == with_epochs(2)


@pytest.mark.parametrize(
    ("method", "options"),
    [("pic", {}), ("lpgse", {"layers": 0, "added_share": 0, "rounds": 1, "tolerance": 1e-6})],
)
def test_asking_rarely_whether_a_loop_is_done_changes_no_result(method, options, monkeypatch):
    expected = lpcd.detect(karate(), method, 3, device="cpu", **options)
    monkeypatch.setattr(pacing, "_check_interval", lambda device: 8)
    assert torch.equal(lpcd.detect(karate(), method, 3, device="cpu", **options).labels, expected.labels)
