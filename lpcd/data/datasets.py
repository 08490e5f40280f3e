"""Public networks by name, and a user's own files."""

import os
import tomllib
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp

from lpcd.core import InputError
from lpcd.core.errors import unknown_name
from lpcd.data.network import UNKNOWN, Network, Source

REGISTRY = Path(__file__).with_name("downloads.toml")

# Each name's files in the registry, without their endings.
LABELLED = {
    "dolphins": "dolphins/dolphins",
    "polbooks": "polbooks/polbooks",
    "football": "football/football",
    "polblogs": "polblogs/polblogs",
    "email_eu_core": "eu-core/eu-core",
    "cora_full": "cora_full/cora",
}
UNLABELLED = {
    name.lower(): f"links/{name}" for name in ("USAir", "NS", "PB", "Yeast", "Celegans", "Power", "Router", "Ecoli")
}
NAMES = ("karate", *LABELLED, *UNLABELLED)


def load(name: str) -> Network:
    """Load a public network, without direction, loops or weights. Its files are downloaded on first use."""
    if name == "karate":
        return _karate()
    if name in LABELLED:
        nodes, labels = np.loadtxt(fetch(f"{LABELLED[name]}.clusters"), dtype=np.int64).T
        ends = np.loadtxt(fetch(f"{LABELLED[name]}.edges"), dtype=np.int64).T
        order = nodes.argsort()
        return _simple(nodes[order].searchsorted(ends), pd.factorize(labels[order])[0])
    if name in UNLABELLED:
        from scipy.io import loadmat

        matrix = sp.coo_array(loadmat(fetch(f"{UNLABELLED[name]}.mat"))["net"])
        return _simple(np.array(matrix.nonzero()), np.full(matrix.shape[0], UNKNOWN))
    raise unknown_name("dataset", name, NAMES)


def downloads() -> dict[str, tuple[str, str]]:
    """Give the address and the SHA-256 of each file, by its path in the cache."""
    sources = tomllib.loads(REGISTRY.read_text(encoding="utf-8"))["source"]
    return {s["folder"] + name: (s["address"] + name, digest) for s in sources for name, digest in s["files"].items()}


def fetch(file: str) -> Path:
    """Return the cached copy of a file in the registry, downloading it if it is absent or differs from its hash."""
    import pooch

    address, digest = downloads()[file]
    folder = os.environ.get("LPCD_DATA_DIR") or pooch.os_cache("lpcd")
    cache = pooch.create(folder, base_url="", registry={file: digest}, urls={file: address})
    try:
        return Path(cache.fetch(file))
    except (OSError, ValueError) as error:
        # pooch raises ValueError for a wrong hash, and the errors of requests are OSErrors.
        reason = "what arrived has the wrong SHA-256" if type(error) is ValueError else type(error).__name__
        raise InputError(
            f"Could not download {address} ({reason}). Fetch it another way and save it as "
            f"{cache.abspath / file}, or set LPCD_DATA_DIR to a folder that holds {file}."
        ) from None


def _simple(ends: np.ndarray, labels: np.ndarray) -> Network:
    return Network.of(np.unique(np.sort(ends[:, ends[0] != ends[1]], axis=0), axis=1), labels)


def _karate() -> Network:
    import networkx

    club = networkx.karate_club_graph()
    return Network.of(np.array(club.edges).T, pd.factorize(np.array([side for _, side in club.nodes("club")]))[0])


@dataclass(frozen=True, kw_only=True)
class Named(Source):
    """One of the public networks in ``NAMES``."""

    name: str

    @cached_property
    def _network(self) -> Network:
        return load(self.name)

    def __call__(self, seed: int = 0) -> Network:
        return self._network


@dataclass(frozen=True, kw_only=True)
class Files(Source):
    """A user's graph file and, optionally, a file of labels. The options go to ``read_graph`` and ``read_labels``."""

    edges: str | None = None
    labels: str | None = None
    graph_options: dict[str, Any] = field(default_factory=dict)
    label_options: dict[str, Any] = field(default_factory=dict)

    @cached_property
    def _network(self) -> Network:
        from lpcd.data.readers import read_graph, read_labels

        if self.edges is None:
            raise InputError("Name the graph file with dataset.files.edges=PATH.")
        graph = read_graph(self.edges, **self.graph_options)
        if self.labels is None:
            return Network(graph, np.full(graph.num_nodes, UNKNOWN))
        return Network(graph, read_labels(self.labels, graph.nodes, **self.label_options))

    def __call__(self, seed: int = 0) -> Network:
        return self._network
