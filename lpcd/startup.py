"""Loading a command's libraries in less time."""

import atexit
import gc
from importlib import import_module


def preload(module: str) -> None:
    """Import a module, and keep all that exists by then out of the garbage collector's sight.

    torch and its kin make very many lasting objects. Searching them for cycles again and again takes a tenth of a
    short run. This changes the whole process, so only a command may call it.
    """
    gc.disable()
    try:
        import_module(module)
    finally:
        gc.freeze()
        gc.enable()
        # Triton reports a leak if its objects are not collected in the end.
        atexit.register(gc.unfreeze)
