"""Excel workbooks. One sheet becomes delimited text, and is then read like any other table."""

import csv
import io
import re
import warnings
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import Any
from xml.etree.ElementTree import ParseError

from lpcd.core import InputError
from lpcd.data.readers.column_names import states_ends
from lpcd.data.readers.file import File
from lpcd.data.readers.table import Table

MAX_CELLS = 50_000_000


def read_sheet(file: File, sheet: str | None, usual: str) -> Table:
    """Read the sheet that the user named, or else the only one that fits; ``usual`` is the name that it often has."""
    import openpyxl

    try:
        with zipfile.ZipFile(io.BytesIO(file.data)) as archive, warnings.catch_warnings():
            file.check_size(sum(member.file_size for member in archive.infolist()), len(file.data))
            warnings.simplefilter("ignore", UserWarning)
            book = openpyxl.load_workbook(io.BytesIO(file.data), read_only=True, data_only=True)
            chosen = _choose(file, book.worksheets, sheet, usual)
            rows = list(_rows(file, chosen))
    except InputError:
        raise
    except (zipfile.BadZipFile, zlib.error, ParseError, LookupError, OSError, EOFError, TypeError, ValueError) as error:
        reason = str(error).partition("\n")[0]
        raise file.error(f"is not a sound .xlsx workbook ({reason}). Save it again, as .xlsx or CSV.") from None
    margin = min(next(at for at, cell in enumerate(row) if cell) for row in rows if any(row))
    csv.writer(text := io.StringIO(), lineterminator="\n", quoting=csv.QUOTE_ALL).writerows(r[margin:] for r in rows)
    name = f"{file.name} (sheet {chosen.title!r})"
    return Table.of(replace(file, name=name, data=text.getvalue().encode(), unit="row"), ",")


def _choose(file: File, sheets: list[Any], wanted: str | None, usual: str) -> Any:
    tops = {sheet: [row for row in islice(_rows(file, sheet), 100) if any(row)] for sheet in sheets}
    filled = [sheet for sheet in sheets if tops[sheet]]
    named = [sheet for sheet in filled if sheet.title.strip().casefold() == (wanted or usual).casefold()]
    tabular = [sheet for sheet in filled if any(sum(map(bool, row)) > 1 for row in tops[sheet])]
    with_ends = [sheet for sheet in filled if usual == "edges" and any(map(states_ends, tops[sheet][:10]))]
    for candidates in [named] if wanted else [named, filled, tabular, with_ends]:
        if len(candidates) == 1:
            return candidates[0]
    if not filled:
        raise file.error("is empty. Check that it was saved in full.")
    problem = f"has no sheet {wanted!r} with anything on it" if wanted else "has several sheets that could be meant"
    raise file.error(f"{problem}. Give --sheet one of: {', '.join(repr(sheet.title) for sheet in filled)}.")


def _rows(file: File, sheet: Any) -> Iterator[list[str]]:
    # Some programs state a sheet's extent wrongly, and openpyxl would stop there.
    sheet.reset_dimensions()
    cells = 0
    for row in sheet.iter_rows():
        if (cells := cells + 1 + len(row)) > MAX_CELLS:
            raise file.error(f"has a sheet past the limit of {MAX_CELLS:,} cells. Save the edges as CSV.")
        yield [_text(cell) for cell in row]


def _text(cell: Any) -> str:
    """Write a cell as the sheet shows it, as far as that matters for an id: 7 is not 7.0, and may be 007."""
    if (value := cell.value) is None:
        return ""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if type(value) is int and re.fullmatch("0+", cell.number_format or ""):
        return str(value).zfill(len(cell.number_format))
    # Workbooks spell a control character as _x001B_. A cell's line breaks would put the count of rows off.
    text = re.sub(r"_x(00[01][0-9A-F])_", lambda match: chr(int(match[1], 16)), str(value))
    return re.sub(r"[\r\n\0]", " ", text)
