"""The ``lpcd`` command. Nothing heavy loads until the flags are parsed, so that help and flag errors are quick."""

import io
import sys
from argparse import Namespace
from collections.abc import Sequence
from importlib import import_module

from lpcd.cli.flags import build_parser
from lpcd.startup import preload


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a subcommand and return the exit status: 2 for bad input, and 1 for a failure of the machine."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    flags = build_parser().parse_args(arguments)
    try:
        if arguments is None:
            preload(f"lpcd.cli.{flags.command}")
        return _run(flags)
    except KeyboardInterrupt:
        print("lpcd: stopped.", file=sys.stderr)
        return 130


def _run(flags: Namespace) -> int:
    from lpcd.api.devices import resolve_device
    from lpcd.cli.console import printable, showing_notes
    from lpcd.core import InputError

    try:
        # A device that does not exist should not wait for a large file to be read.
        resolve_device(getattr(flags, "device", "cpu"))
        with showing_notes():
            import_module(f"lpcd.cli.{flags.command}").run(flags)
        return 0
    except InputError as error:
        message, status = str(error), 2
    except MemoryError:
        message, status = "Out of memory. Close other programs, or use a larger machine or a smaller graph.", 1
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        message, status = f"{place}{error.strerror or error}. Check the path, its permissions and the free space.", 1
    print(f"lpcd: error: {printable(message)}", file=sys.stderr)
    return status
