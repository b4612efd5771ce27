"""CSV files as people and spreadsheets save them: any usual separator, a title above the header, decimal commas."""

import csv
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from itertools import islice
from pathlib import Path

from ir_perception.errors import InputError

SEPARATORS = ",;\t|"
HEADER_LINES = 50  # within which the header must come
MAX_LINE = 1 << 16
LIMIT = 2**63 - 1
EMPTY = {"", "-", "na", "n/a", "#n/a", "nan", "null", "none"}
_PLAIN = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d{1,3})?", re.ASCII)
_DOUBTFUL = re.compile(r"[-+]?[1-9]\d{0,2}([.,])\d{3}")  # 1,234 is about one, or over a thousand
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}([.,'\u2019\s])\d{3}(\1\d{3})*((?!\1)[.,]\d+)?")


class Table:
    """Reads row by row. `columns` gives the other names of each column that is wanted; the rest are passed over.

    Each of `needed` is a column that must be there, or a choice such as "frame or stamp_ns".
    """

    def __init__(self, path: Path, columns: Mapping[str, Sequence[str]], needed: Sequence[str]) -> None:
        self.path = path
        self._names = {_key(other): name for name, others in columns.items() for other in (name, *others)}
        best = list(needed)
        for number, line in enumerate(islice(self._lines(), HEADER_LINES), 1):
            for self._separator in SEPARATORS:
                cells = next(self._reader(iter([line.removeprefix("#")])), [])
                names = [self._names.get(_key(cell)) for cell in cells]
                lacking = [choice for choice in needed if not set(choice.split(" or ")) & set(names)]
                if not lacking:
                    self._start, self._header = number, [cell.strip() for cell in cells]
                    self.places = self._places(names)
                    return
                best = min(best, lacking, key=len)
        raise InputError(f"{path}: no column '{best[0]}'; a header line must name {', '.join(needed)}")

    def __iter__(self) -> Iterator["Row"]:
        """Leaves out empty rows, comments and repeats of the header."""
        reader = self._reader(islice(self._lines(), self._start, None))
        try:
            for cells in reader:
                cells, line = [cell.strip() for cell in cells], self._start + reader.line_num  # type: ignore[attr-defined]
                if not any(cells) or cells == self._header or (cells[0].startswith("#") and not any(cells[1:])):
                    continue
                if any(cells[len(self._header) :]):
                    raise InputError(f"{self.path}: line {line}: has more cells than the header's {len(self._header)}")
                cells += [""] * (len(self._header) - len(cells))
                yield Row(self, line, {name: cells[place] for name, place in self.places.items()})
        except csv.Error as error:
            raise InputError(f"{self.path}: not a CSV file ({error})") from error

    @cached_property
    def decimal_mark(self) -> str:
        """As the first number shows that can be read in only one way. Empty if there is no telling."""
        for cell in (cell for row in self for cell in row.cells.values() if not _DOUBTFUL.fullmatch(cell)):
            if found := re.fullmatch(r"[-+]?\d*([.,])\d+([eE][-+]?\d+)?", cell):
                return found[1]
            if (found := _GROUPED.fullmatch(cell)) and found[1] in ".,":
                return ".,".replace(found[1], "")
        return ""

    def reads_as_decimal(self, mark: str) -> bool | None:
        if self.decimal_mark:
            return mark == self.decimal_mark
        return True if mark == "." and self._separator != ";" else None

    def _places(self, names: Sequence[str | None]) -> dict[str, int]:
        """A column under its own name wins over one under another."""
        places = {}
        for name in filter(None, dict.fromkeys(names)):
            found = [place for place, each in enumerate(names) if each == name]
            found = [place for place in found if _key(self._header[place]) == _key(name)] or found
            if len(found) > 1:
                raise InputError(f"{self.path}: line {self._start}: more than one column could be '{name}'")
            places[name] = found[0]
        return places

    def _reader(self, lines: Iterator[str]) -> Iterator[list[str]]:
        return csv.reader(lines, delimiter=self._separator, skipinitialspace=True)

    def _lines(self) -> Iterator[str]:
        try:
            with self.path.open(encoding="utf-8-sig") as file:
                while line := file.readline(MAX_LINE):
                    if len(line) == MAX_LINE or "\0" in line:
                        raise UnicodeError
                    yield line
        except UnicodeError as error:
            raise InputError(f"{self.path}: not a CSV file in UTF-8; save it as 'CSV UTF-8'") from error
        except OSError as error:
            raise InputError(f"{self.path}: {error.strerror}") from error


@dataclass
class Row:
    table: Table
    line: int
    cells: dict[str, str]

    def error(self, cause: str) -> InputError:
        return InputError(f"{self.table.path}: line {self.line}: {cause}")

    def text(self, column: str) -> str:
        """Empty for a column that is not there, too."""
        cell = self.cells.get(column, "")
        return "" if cell.lower() in EMPTY else cell

    def exact(self, column: str) -> Decimal | None:
        """The number with all of its digits, or None for an empty cell."""
        if not (cell := self.text(column)):
            return None
        plain = cell.replace("\u2212", "-").removeprefix("'")
        grouped = _GROUPED.fullmatch(plain)
        if grouped and _DOUBTFUL.fullmatch(plain):
            if (decimal := self.table.reads_as_decimal(grouped[1])) is None:
                raise self.error(f"{column}: '{cell}' may hold decimals or thousands; write it as 1234 or 1.2340")
            grouped = None if decimal else grouped
        plain = (plain.replace(grouped[1], "") if grouped else plain).replace(",", ".")
        if not _PLAIN.fullmatch(plain) or abs(number := Decimal(plain)) > LIMIT:
            raise self.error(f"{column}: expected a number, got {cell!r:.40}")
        return number

    def number(self, column: str) -> float | None:
        return None if (number := self.exact(column)) is None else float(number)

    def whole(self, column: str) -> int | None:
        if (number := self.exact(column)) is not None and number != int(number):
            raise self.error(f"{column}: expected a whole number, got {self.text(column)!r:.40}")
        return None if number is None else int(number)


def _key(name: str) -> str:
    """`Stamp (ns)` and `stamp_ns` are alike, and so are `X [px]` and `x`."""
    return re.sub(r"[(\[](px|pixels?|m)[)\]]|[\W_]", "", name.casefold())
