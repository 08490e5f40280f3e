import os
from contextlib import nullcontext
from pathlib import Path

import pytest

os.environ.update(WANDB_MODE="offline", WANDB_ERROR_REPORTING="false", MPLBACKEND="Agg")
if "PYTEST_XDIST_WORKER" in os.environ:
    # Workers share the cores, and OpenMP threads that wait by spinning would starve one another.
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")

SHARED_DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


@pytest.fixture(autouse=True)
def card(request):
    """A test marked ``cuda`` runs on the GPU, or where there is none on a stand-in."""
    import torch

    from tests.pretend_cuda import pretend_cuda

    wanting = request.node.get_closest_marker("cuda") and not torch.cuda.is_available()
    with pretend_cuda() if wanting else nullcontext():
        yield


@pytest.fixture(scope="session")
def real_data():
    """The folder of real networks and files, which is not part of the project."""
    if not SHARED_DATA.is_dir():
        pytest.skip("the folder of real networks is absent")
    return SHARED_DATA
