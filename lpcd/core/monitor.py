"""How long work reports on itself: progress bars for people, traces for whoever listens."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

from torch import Tensor
from tqdm import tqdm

T = TypeVar("T")
Listener = Callable[[str, Tensor], None]

_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)


def track(items: Iterable[T], description: str, total: int | None = None) -> Iterable[T]:
    """Show a bar on a terminal once the loop has run for a second."""
    return tqdm(items, description, total, leave=False, delay=1, disable=None)


def record(name: str, trace: Tensor) -> None:
    """Offer a trace ``(steps, B)``, such as a loss per epoch, to the listener. NaN marks a member that has stopped."""
    if listener := _listener.get():
        listener(name, trace.detach().cpu())


@contextmanager
def listening(listener: Listener) -> Iterator[None]:
    """Send every trace recorded inside the block to ``listener``."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)
