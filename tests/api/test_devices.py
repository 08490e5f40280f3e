import networkx as nx
import pytest
import torch

import lpcd
from lpcd.api import devices
from tests.helpers import karate


@pytest.fixture
def free(monkeypatch):
    """Pretend that there is one GPU, and let the test set each device's free bytes."""
    memory = {"cpu": 10**10, "cuda": 10**10}
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    monkeypatch.setattr(torch.cuda, "current_device", lambda: 0)
    monkeypatch.setattr(devices, "_free_memory", lambda device: memory[device.type])
    return memory


def chosen(method, graphs, requested="auto", **options):
    return devices.device_for(lpcd.make_detector(method, **options), graphs, requested).type


def test_auto_takes_the_gpu_only_where_it_can_gain_and_the_job_fits(free):
    small, large = lpcd.as_graph(karate()), lpcd.as_graph(nx.complete_graph(320))
    assert [chosen("spectral", graphs) for graphs in ([small], [small] * 50, [large])] == ["cpu", "cuda", "cuda"]
    assert chosen("louvain", [large]) == "cpu"
    assert chosen("spectral", [small], "cuda") == "cuda"
    free["cuda"] = 1000
    assert chosen("spectral", [large]) == "cpu"


def test_a_method_that_wraps_others_goes_where_they_gain(free):
    large = [lpcd.as_graph(nx.complete_graph(320))]
    for method in ("cdlp", "edgeboost"):
        assert chosen(method, large) == "cpu"
        assert chosen(method, large, detector="spectral") == "cuda"
    assert chosen("edgeboost", large, scorer="wlnm") == "cuda"


def test_a_job_that_cannot_fit_is_refused_with_a_method_that_copes(free):
    free["cpu"] = 10**8
    with pytest.raises(lpcd.InputError, match=r"clmc needs about 0\.3 GB .* 0\.1 GB free.*joint"):
        lpcd.detect(nx.path_graph(2000), "clmc")
    with pytest.raises(lpcd.InputError, match=r"cdlp needs about 0\.3 GB"):
        lpcd.detect(nx.path_graph(2000), "cdlp", detector="clmc")
