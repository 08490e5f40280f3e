"""A file's content, unpacked within limits, and errors that say where in it they arose."""

import bz2
import gzip
import io
import lzma
import os
import re
import zlib
from codecs import BOM_UTF8
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, BinaryIO, Self

from lpcd.core import InputError

MAX_BYTES = 16 * 2**30
# A packed file may grow to the larger of these two. Real edge lists grow 3 to 10 times, and GraphML up to 50.
MAX_GROWTH, ALWAYS_UNPACKED = 200, 2**28
# A file may declare this many nodes, or one for each of its bytes if that is more.
ALWAYS_DECLARED = 2_000_000

_OPENERS: dict[bytes, Callable[..., Any]] = {b"\x1f\x8b": gzip.open, b"\xfd7zXZ": lzma.open}
_OPENERS |= {b"BZh%d1AY" % level: bz2.open for level in range(1, 10)}


def shown_name(path: str | os.PathLike[str]) -> str:
    """Name a file in results: without its folder, since people pass those on, and as valid text in any locale."""
    return os.fsencode(Path(path).name).decode(errors="replace")


@dataclass(frozen=True)
class File:
    """The bytes of an input file.

    Attributes:
        name: What messages call it.
        suffix: Its extension in lower case, without that of any compression.
        unit: What messages call a line.
    """

    name: str
    suffix: str
    data: bytes
    unit: str = "line"

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        location = Path(path).expanduser()
        suffix = Path(re.sub(r"\.(gz|bz2|xz)$", "", location.name.lower())).suffix
        file = cls(os.fspath(path), suffix, b"")
        try:
            if not location.is_file():
                problem = "is not a regular file" if location.exists() else "does not exist"
                raise InputError(f"{file.name} {problem}. Give the path of a file.")
            size = location.stat().st_size
            file.check_size(size, size)
            data = location.read_bytes()
            # Browsers unpack a download and keep its name, so the first bytes decide.
            if opener := next((opener for start, opener in _OPENERS.items() if data.startswith(start)), None):
                data = file._unpack(opener(io.BytesIO(data)), size)
        except (EOFError, zlib.error, lzma.LZMAError, OSError) as error:
            if reason := getattr(error, "strerror", None):
                raise file.error(f"cannot be opened ({reason}). Check the path and its permissions.") from None
            raise file.error(f"is cut short or damaged ({error}). Fetch it again.") from None
        return replace(file, data=data)

    def _unpack(self, stream: BinaryIO, size: int) -> bytes:
        data = bytearray()
        with stream:
            while block := stream.read(2**24):
                data += block
                self.check_size(len(data), size)
        return bytes(data)

    def decoded(self, encoding: str) -> Self:
        """Return the content as UTF-8 with no byte-order mark and with line feeds for line ends."""
        try:
            # ASCII is UTF-8 already, and a large file takes seconds to copy.
            data = self.data if encoding == "utf-8" and self.data.isascii() else self.data.decode(encoding).encode()
        except LookupError:
            raise InputError(f"Unknown encoding {encoding!r}. Try utf-8, cp1252, latin-1 or utf-16.") from None
        except UnicodeError as error:
            raise self.error(
                f"this is not {encoding} text. Save the file as UTF-8, or name its encoding with --encoding: cp1252 "
                'is usual on Windows, and utf-16 for Excel\'s "Unicode Text".',
                self.line_at(getattr(error, "start", 0)),
            ) from None
        if b"\r" in data:
            data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        while data.startswith(BOM_UTF8):
            data = data.removeprefix(BOM_UTF8)
        file = replace(self, data=data)
        if (at := file.data.find(0)) >= 0:
            raise file.error(
                "found a NUL byte, which text does not hold. Remove it, or pass --encoding if the file is UTF-16.",
                file.line_at(at),
            )
        return file

    def line_at(self, offset: int) -> int:
        return 1 + max(self.data.count(b"\n", 0, offset), self.data.count(b"\r", 0, offset))

    def error(self, problem: str, line: int | None = None) -> InputError:
        """Build an error from a sentence that follows the file's name, or else its name and a line."""
        return InputError(f"{self.name}, {self.unit} {line}: {problem}" if line else f"{self.name} {problem}")

    def library_error(self, format: str, error: Exception, cure: str) -> InputError:
        """Pass on what a library's parser says, without its references to its own source."""
        reason = re.sub(r"^Error at \S+ | -- .*$", "", str(error))
        line = re.search(r"(?i)[,:]? ?\bline (\d+)(?:, column \d+)?:?", reason)
        reason = (reason.replace(line[0], "", 1) if line else reason).strip(" .")
        return self.error(f"{'this ' if line else ''}is not valid {format}: {reason}. {cure}", line and int(line[1]))

    def check_size(self, size: int, packed: int) -> None:
        if size > MAX_BYTES:
            raise self.error(f"holds more than the limit of {MAX_BYTES // 2**30} GiB. Filter its edges first.")
        if size > max(ALWAYS_UNPACKED, MAX_GROWTH * packed):
            raise self.error(
                f"unpacks to more than the limit of {MAX_GROWTH} times its size. If it is sound, unpack it yourself."
            )

    def check_declared(self, nodes: int, line: int | None = None) -> None:
        if nodes > (limit := max(ALWAYS_DECLARED, len(self.data))):
            raise self.error(
                f"declares {nodes:,} nodes, more than the limit of {limit:,} for a file of its size. "
                "Correct the count, or save the graph as an edge list.",
                line,
            )
