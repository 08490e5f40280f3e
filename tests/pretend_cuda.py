"""A stand-in for a GPU, so that the CUDA branches run where there is none.

Tensors stay in host memory, but say that they are on cuda:0 and keep CUDA's rules about mixing devices. That shows
faults of placement. It shows nothing about the card's own kernels, rounding or speed.
"""

from contextlib import ExitStack, contextmanager
from types import SimpleNamespace
from unittest.mock import patch

import torch
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_leaves

CARD, HOST, MEMORY = torch.device("cuda", 0), torch.device("cpu"), 2**32
MIXES_DEVICES = {"copy_", "__set__", "_has_compatible_shallow_copy_type"}
FLOATS_ONLY = {"matmul", "__matmul__", "mm", "bmm", "mv", "dot", "einsum", "addmm", "baddbmm"}


def on_card(tensor):
    return getattr(tensor, "pretends_cuda", False)


def tensors_in(*values):
    return [leaf for leaf in tree_leaves(values) if isinstance(leaf, torch.Tensor)]


def placed(result, card):
    for tensor in tensors_in(result):
        tensor.pretends_cuda = card
    return result


class PretendCuda(TorchFunctionMode):
    def __torch_function__(self, function, types, args=(), kwargs=None):
        name, kwargs = function.__name__, kwargs or {}
        inputs = tensors_in(args, kwargs)
        card = any(map(on_card, inputs))
        if name == "__get__" and card:
            answers = {"device": CARD, "is_cuda": True, "is_cpu": False}
            if (attribute := function.__self__.__name__) in answers:
                return answers[attribute]
        if name in ("to", "cpu", "cuda"):
            return self._moved(name, *args, **kwargs)
        if name == "_parse_to":
            return function(*args, **kwargs)
        if name in ("numpy", "__array__") and card:
            raise TypeError("can't convert cuda:0 device type tensor to numpy")
        if kwargs.get("device") is not None:
            wanted = torch.device(kwargs["device"]).type == "cuda"
            result = function(*args, **kwargs | {"device": HOST})
            return placed(result.clone() if inputs and result is inputs[0] and wanted != card else result, wanted)
        if name == "__set__" and function.__self__.__name__ == "data":
            placed(args[0], on_card(args[1]))
        if card and name not in MIXES_DEVICES:
            self._check(name, args, inputs)
        result = function(*args, **kwargs)
        return placed(result, True) if card and name not in MIXES_DEVICES else result

    @staticmethod
    def _check(name, args, inputs):
        if name in FLOATS_ONLY and not inputs[0].is_floating_point():
            raise RuntimeError(f"{name} is not implemented for {inputs[0].dtype} on CUDA")
        # CUDA takes indices and scalars from the host, but nothing on the host can be indexed or updated from the card.
        indexed = name in ("__getitem__", "__setitem__")
        operands = tensors_in(args[0], args[2:]) if indexed else inputs
        written = name.endswith("_") and not name.endswith("__")
        if any(not on_card(tensor) and (tensor.ndim or (written and tensor is args[0])) for tensor in operands):
            raise RuntimeError(f"{name} expected all tensors to be on the same device")

    @staticmethod
    def _moved(name, tensor, *args, **kwargs):
        device, dtype = {"cpu": HOST, "cuda": CARD}.get(name), None
        if name == "to":
            device, dtype, *_ = torch._C._nn._parse_to(*args, **{k: v for k, v in kwargs.items() if k != "copy"})
            device = CARD if args and on_card(args[0]) else device
        card = on_card(tensor) if device is None else device.type == "cuda"
        return placed(tensor.to(dtype=dtype, copy=kwargs.get("copy", False) or card != on_card(tensor)), card)


def _parameter(cls, data, requires_grad=True):
    return placed(torch.Tensor._make_subclass(cls, data, requires_grad), on_card(data))


def _wrapper(cls, *args, make=torch.Tensor._make_wrapper_subclass, device=HOST, **kwargs):
    return placed(make(cls, *args, device=HOST, **kwargs), device.type == "cuda")


@contextmanager
def pretend_cuda():
    answers = {
        "is_available": True,
        "device_count": 1,
        "current_device": 0,
        "set_device": None,
        "get_device_name": "A pretend card",
        "get_device_capability": (7, 0),
        "get_device_properties": SimpleNamespace(total_memory=MEMORY),
        "mem_get_info": (MEMORY, MEMORY),
        "is_current_stream_capturing": False,
        "get_rng_state_all": [],
        "set_rng_state_all": None,
    }
    with ExitStack() as stack:
        for name, answer in answers.items():
            stack.enter_context(patch(f"torch.cuda.{name}", lambda *_, answer=answer, **__: answer))
        stack.enter_context(patch("torch.nn.Parameter.__new__", _parameter))
        stack.enter_context(patch("torch.Tensor._make_wrapper_subclass", _wrapper))
        # Triton's kernel is checked in its interpreter instead.
        stack.enter_context(patch("lpcd.links.wlnm.encoding.find_spec", return_value=None))
        stack.enter_context(PretendCuda())
        yield
