"""MatrixMarket files, which SciPy parses."""

import io
import re

import numpy as np
import scipy.sparse as sp

from lpcd.data.readers.file import File
from lpcd.data.readers.parsed import Parsed, ReadOptions

_OTHERWISE = "or pass --format edges if this is an edge list"


def read_matrix_market(file: File, options: ReadOptions) -> Parsed:
    from scipy.io import mmread

    if not (banner := re.match(rb"(?i)\s*%*\s*MatrixMarket(.*)", file.data)):
        raise file.error(f"MatrixMarket files start with %%MatrixMarket. Add that line, {_OTHERWISE}.", 1)
    size = _checked_size(file, dense=b"array" in banner[1].lower())
    # Network Repository's banners have one % too few, and SciPy would cut the fractions off an "integer" matrix.
    data = b"%%MatrixMarket" + banner[1].lower().replace(b"integer", b"real") + file.data[banner.end() :] + b"\n"
    try:
        matrix = sp.coo_array(mmread(io.BytesIO(data)))
    except (ValueError, OverflowError) as error:
        raise file.library_error("MatrixMarket", error, f"Correct it, {_OTHERWISE}.") from None

    if options.weighted and np.isrealobj(matrix.data) and (matrix.data < 0).any():
        found = re.search(rb"(?m)^[ \t\d]*(?<!\d)-0*\.?0*[1-9]", file.data)
        raise file.error(
            "the weight is negative. Correct it, or pass --unweighted to ignore the weights.",
            file.line_at(found.start()) if found else 1,
        )
    if not options.weighted:
        matrix.eliminate_zeros()
    return Parsed(
        how="a MatrixMarket matrix, its nodes numbered from 1",
        ids=list(map(str, range(1, size + 1))),
        ends=np.stack([matrix.row, matrix.col]),
        weight=matrix.data if options.weighted and (matrix.data != 1).any() else None,
    )


def _checked_size(file: File, dense: bool) -> int:
    """Check what the file declares before SciPy makes room for it."""
    found = re.search(rb"(?im)^(?!.*MatrixMarket)[ \t]*([^%\s].*)$", file.data)
    sizes, line = (found[1].split(), file.line_at(found.start())) if found else ([], 1)
    if not found or len(sizes) != (2 if dense else 3) or not all(size.isdigit() and len(size) < 30 for size in sizes):
        raise file.error(f"expected the numbers of rows, columns and entries. Add them, {_OTHERWISE}.", line)
    rows, columns, *entries = map(int, sizes)
    file.check_declared(max(rows, columns), line)
    if rows != columns:
        raise file.error(f"this matrix is {rows:,} by {columns:,}, but an adjacency matrix is square. Check it.", line)
    if (rows * rows // 2 if dense else entries[0]) > len(file.data):
        raise file.error("more entries are declared than the file holds. Fetch it again, or correct the count.", line)
    # SciPy reads a number up to the first character that it does not know, so 0,5 would become 0.
    if stray := file.data[found.end() :].translate(None, b"0123456789.eE+- \t\n\v\f"):
        line = file.line_at(file.data.index(stray[0], found.end()))
        raise file.error("entries must be finite numbers with decimal points. Correct this one.", line)
    return rows
