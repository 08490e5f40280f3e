"""What the command prints: notes, tables and its progress."""

import logging
import os
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import pandas as pd
from tqdm import tqdm


def printable(text: str) -> str:
    """Spell out control characters, with which an id could otherwise steer the terminal."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", lambda match: ascii(match[0])[1:-1], text)


def say(*lines: str) -> None:
    try:
        tqdm.write("\n".join(map(printable, lines)), sys.stdout)
        sys.stdout.flush()
    except BrokenPipeError:
        # Whoever read the output has left, as `head` does. The files are still wanted.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def show(title: str, table: pd.DataFrame, digits: str = ".3f") -> None:
    """Print a table, with its text to the left and its numbers to the right."""
    columns = []
    for name, column in table.items():
        numeric = pd.api.types.is_numeric_dtype(column)
        cells = [name, *(format(cell, digits) if isinstance(cell, float) else printable(str(cell)) for cell in column)]
        cells = [cell if len(cell) <= 44 else f"{cell[:41]}..." for cell in cells]
        width = max(map(len, cells))
        columns.append([cell.rjust(width) if numeric else cell.ljust(width) for cell in cells])
    say("", title, *("  " + "  ".join(row).rstrip() for row in zip(*columns, strict=True)))


class _Notes(logging.Handler):
    """Prints each of the library's notes once, though repeated runs make it again."""

    def __init__(self) -> None:
        super().__init__()
        self._said: set[str] = set()

    def emit(self, record: logging.LogRecord) -> None:
        if (note := record.getMessage()) not in self._said:
            self._said.add(note)
            say(note if record.levelno < logging.WARNING else f"  - {note}")


@contextmanager
def showing_notes() -> Iterator[None]:
    logger, handler = logging.getLogger("lpcd"), _Notes()
    level, propagate = logger.level, logger.propagate
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
    logger.propagate = False
    try:
        yield
    finally:
        logger.removeHandler(handler)
        logger.setLevel(level)
        logger.propagate = propagate


@contextmanager
def stages(count: int) -> Iterator[Callable[[str], None]]:
    """Show a bar on a terminal, and give the function that starts each of its stages."""
    done = iter(range(count))
    layout = "{desc:<24} |{bar:24}| {n} of {total} done [{elapsed}]"
    with tqdm(total=count, leave=False, disable=None, bar_format=layout) as bar:

        def start(description: str) -> None:
            bar.n = next(done)
            bar.set_description_str(description)

        yield start
