"""Delimited text, as loggers write it and spreadsheets save it."""

import csv
import re
from array import array
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain, islice, repeat
from pathlib import Path
from typing import TextIO

import numpy as np

from tickguard.app_processor.datasets.columns import ColumnSelector, canonical_name
from tickguard.app_processor.datasets.recording import (
    MAX_SAMPLES,
    Recording,
    cell_error,
    check_size,
)
from tickguard.protocol.arrays import Floats
from tickguard.protocol.errors import InputError

MAX_BYTES = 256 << 20
MAX_LINE_CHARACTERS = 1 << 16
HEADER_WITHIN_LINES = 100
BATCH_LINES = 500
MAX_LINES = MAX_SAMPLES + HEADER_WITHIN_LINES
WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods", ".numbers")
SEPARATORS = (",", ";", "\t", "|", " ")
TIME_COLUMNS = ("time", "timestamp", "time_s", "time_(s)", "time_[s]", "time_(sec)", "t")

# A spreadsheet's error, such as #DIV/0! or #N/A, is not a comment.
_COMMENT = re.compile(r"#(?![A-Z][A-Z/0]+[!?]?$)")
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}[,.]\d{3}")
_THOUSANDS = re.compile(r"[+-]?\d{1,3}([,.'\s]\d{3})+([,.]\d+)?")


def read_text(path: Path, wanted: ColumnSelector, *, timed: bool) -> Recording:
    """Read the wanted columns and, if `timed`, the time column where there is one."""
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path}: larger than the limit of {MAX_BYTES >> 20} MiB")
    if path.suffix.lower() in WORKBOOKS:
        raise InputError(f"{path}: a spreadsheet's own file; save it as CSV in UTF-8")
    try:
        with path.open(encoding="utf-8-sig") as file:
            if sum(text.count("\n") for text in iter(lambda: file.read(1 << 20), "")) > MAX_LINES:
                raise InputError(f"{path}: more than the limit of {MAX_LINES:,} lines")
            file.seek(0)
            header_row, separator = _find_header(_lines(file, path), wanted, path)
            file.seek(0)
            lines = islice(_lines(file, path), header_row - 1, None)
            return _read_table(lines, header_row, separator, wanted, str(path), timed)
    except UnicodeDecodeError:
        raise InputError(f"{path}: not UTF-8 text; save it as CSV in UTF-8") from None
    except csv.Error as error:
        raise InputError(f"{path}: not valid CSV; check its quotation marks ({error})") from None


def _lines(file: TextIO, path: Path) -> Iterator[str]:
    for row, line in enumerate(iter(partial(file.readline, MAX_LINE_CHARACTERS + 1), ""), 1):
        if len(line) > MAX_LINE_CHARACTERS:
            raise InputError(
                f"{path}: row {row}: longer than the limit of {MAX_LINE_CHARACTERS:,} characters"
            )
        yield line


def _rows(
    lines: Iterable[str], separator: str, first: int, *, strict: bool = True
) -> Iterator[tuple[int, list[str]]]:
    """Each row's number and its cells, without the empty ones at its end."""
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)
    for row in reader:
        cells = [cell.strip() for cell in row]
        while cells and not cells[-1]:
            cells.pop()
        yield first + reader.line_num - 1, cells


def _header(
    lines: Iterator[str], separator: str, first: int, *, strict: bool = True
) -> tuple[int, list[str]]:
    """The first of `_rows`. The lines after it are left unread."""
    if separator == " ":
        # Here a comment or list mark before the header would count as a column.
        lines = chain([next(lines).strip().lstrip("#%")], lines)
    return next(_rows(lines, separator, first, strict=strict), (first, []))


def _find_header(lines: Iterable[str], wanted: ColumnSelector, path: Path) -> tuple[int, str]:
    """The row and separator that show most of the wanted names; failing that, the most cells."""
    best, found = (0, False, False, 0), None
    for row, line in enumerate(islice(lines, HEADER_WITHIN_LINES), 1):
        for separator in SEPARATORS:
            _, cells = _header(iter([line]), separator, row, strict=False)
            names = [cell for cell in cells if re.match(r"[-#%\s]*[^\W\d]", cell)]
            if not names and not wanted.chosen:
                continue
            # A title may mention every joint too, but it has no time column.
            score = 2 * wanted.count_in(cells) + any(
                canonical_name(c) in TIME_COLUMNS for c in names
            )
            # Any sentence has spaces, so they count for less than other separators.
            rank = (score, len(names) > 1, separator != " ", len(names))
            if rank > best:
                best, found = rank, (row, separator)
    if found is None:
        raise InputError(f"{path}: no header; the first row should name the columns")
    return found


def _read_table(
    lines: Iterator[str],
    header_row: int,
    separator: str,
    wanted: ColumnSelector,
    source: str,
    timed: bool,
) -> Recording:
    last_row, header = _header(lines, separator, header_row)
    indices = wanted.find(header, source)
    joints = len(indices)
    if timed:
        indices += _find_time(header, indices, source)
    numbers, values, marks = array("q"), array("d"), _DecimalMarks(source, separator)
    while batch := list(islice(lines, BATCH_LINES)):
        first, last_row, text = last_row + 1, last_row + len(batch), "".join(batch)
        if (plain := _plain(text, separator, header, indices, marks)) is not None:
            values.frombytes(plain.tobytes())
            numbers.extend(range(first, last_row + 1))
            check_size(source, len(numbers))
            continue
        # A quoted cell may go on beyond the batch.
        for row, cells in _rows(chain(batch, lines) if '"' in text else batch, separator, first):
            if not cells or _COMMENT.match(cells[0]) or cells == header:
                continue
            if len(cells) > len(header) or (separator == " " and len(cells) < len(header)):
                hint = "; a decimal comma needs another separator, or quotation marks"
                raise InputError(
                    f"{source}: row {row}: {len(cells)} cells, but the header has {len(header)}"
                    + hint * (separator == ",")
                )
            if len(cells) == 1:  # such as a footer: report its text, not its missing cells
                marks.parse(cells[0], row, header[0])
            cells.extend([""] * (len(header) - len(cells)))
            values.extend(marks.parse(cells[index], row, header[index]) for index in indices)
            numbers.append(row)
            check_size(source, len(numbers))
    marks.check_for_thousands()
    table = np.array(values).reshape(-1, len(indices))
    return Recording(
        source=source,
        columns=tuple(header[index] for index in indices[:joints]),
        values=table[:, :joints],
        rows=np.array(numbers),
        time_column=header[indices[-1]],
        times=table[:, joints] if len(indices) > joints else None,
    )


def _plain(
    text: str, separator: str, header: list[str], indices: list[int], marks: "_DecimalMarks"
) -> Floats | None:
    """The wanted cells of lines that are all full rows of numbers, by NumPy's faster parser.

    None if there is anything else in them, which is then read cell by cell.
    """
    text = text.replace(separator + "\n", "\n")
    odd = [
        '"',
        "#",
        "\n\n",
        header[indices[0]],
        *(["  ", "\n ", " \n", "\t"] if separator == " " else []),
    ]
    if any(part in "\n" + text for part in odd):
        return None
    for mark in {".", ","} - {separator, marks.settled}:
        text = text.replace(mark, "?")  # so that a wanted cell with it is no number
    if marks.settled == "," != separator:
        text = text.replace(",", ".")
    lines = text.removesuffix("\n").split("\n")
    if set(map(str.count, lines, repeat(separator))) != {len(header) - 1}:
        return None
    try:
        table = np.loadtxt(lines, delimiter=separator, usecols=indices, comments=None, ndmin=2)
    except ValueError:
        return None
    return table if len(table) == len(lines) else None


def _find_time(header: list[str], taken: list[int], source: str) -> list[int]:
    for name in TIME_COLUMNS:
        found = [
            i for i, cell in enumerate(header) if canonical_name(cell) == name and i not in taken
        ]
        if len(found) > 1:
            raise InputError(f"{source}: {len(found)} columns are named '{name}'; rename one")
        if found:
            return found
    return []


class _DecimalMarks:
    """Parses numbers with a decimal point or a decimal comma, but one kind to a file."""

    def __init__(self, source: str, separator: str) -> None:
        self._source = source
        self._first: dict[str, tuple[int, str, str]] = {}
        # The mark that may group thousands in such a file; None once a number rules that out.
        self._ambiguous: str | None = "." if separator == ";" else ","

    @property
    def settled(self) -> str | None:
        """The file's decimal mark, once a number has shown it beyond doubt."""
        return next((mark for mark in self._first if mark != self._ambiguous), None)

    def parse(self, cell: str, row: int, column: str) -> float:
        try:
            value = float(cell.replace(",", ".").replace("\N{MINUS SIGN}", "-"))
        except ValueError:
            cause = f"{cell!r:.40} is not a number" if cell else "the cell is empty"
            cause += "; save it without thousands separators" * bool(_THOUSANDS.fullmatch(cell))
            raise cell_error(self._source, row, column, cause) from None
        mark = "," if "," in cell else "." if "." in cell else None
        if mark and mark == self._ambiguous and not _GROUPED.fullmatch(cell):
            self._ambiguous = None
        if mark and mark not in self._first:
            for other_row, _, other in self._first.values():
                cause = f"'{cell}' and '{other}' in row {other_row} use different decimal marks"
                raise cell_error(self._source, row, column, cause)
            self._first[mark] = row, column, cell
        return value

    def check_for_thousands(self) -> None:
        if self._ambiguous and self._ambiguous in self._first:
            row, column, cell = self._first[self._ambiguous]
            mark = "comma" if self._ambiguous == "," else "point"
            raise cell_error(
                self._source,
                row,
                column,
                f"the {mark} in '{cell}' may mark decimals or thousands; save the numbers without "
                "thousands separators, or with one more decimal",
            )
