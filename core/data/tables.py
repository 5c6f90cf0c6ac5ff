"""A CSV file of path and label, with `split` and `group` if wanted, as spreadsheets save it."""

import csv
import io
import os
import re
from pathlib import Path
from unicodedata import normalize

from ..errors import InputError
from .decoding import image_stem, reading
from .files import MOST_FILES, plain
from .labels import SIDES, check_spelling
from .phrases import noted, some
from .samples import Found, Sample

SUFFIXES = (".csv", ".tsv", ".txt")
MOST_BYTES = 200_000_000

# A column's own name, then others that count where that is absent.
_HEADINGS = {
    "path": r"(image|img|file|photo)?(path|file|filename)s?|(image|img|photo)(name)?s?",
    "label": r"(label|person|subject|identity|class)(s|id|name)?|name|id",
    "split": r"set|subset|partition",
    "group": r"group(s|id)",
}
_PREAMBLE = 30  # rows in which the first image is looked for

Row = tuple[int, list[str]]  # line number, cells


def read_table(table: Path) -> Found:
    heading, rows, path_column = _rows(table)
    columns, notes = _columns(table, heading, rows, path_column)
    samples, lines = [], []
    for line, cells in rows:
        where = f"{table}, line {line}"
        if any(cells[len(heading) :]):
            raise InputError(
                f"{where} has more cells than the table has columns; put quotes around a value "
                "that holds the separator"
            )
        row = {role: cells[i] if i < len(cells) else "" for role, i in columns.items()}
        if missing := [role for role, value in row.items() if not value and role != "group"]:
            raise InputError(f"{where} has no {missing[0]}; fill it in, or remove the row")
        if (source := _file(table, row["path"])) is None:
            raise InputError(
                f"{where}: there is no file {row['path']}; give each path in full, or relative "
                "to the table's folder"
            )
        if "split" in row and row["split"].lower() not in SIDES:
            raise InputError(f"{where} has the split {row['split']!r}; write gallery or probe")
        name = row["path"].replace("\\", "/").removeprefix("./")
        group = (row["group"] or f"\0{line}") if "group" in row else None
        probe = SIDES[row["split"].lower()] if "split" in row else None
        samples.append(Sample(name, row["label"], source, group, probe))
        lines.append(where)
    check_spelling(zip((sample.person for sample in samples), lines, strict=True), "person")
    check_spelling(zip((sample.group or "" for sample in samples), lines, strict=True), "group")
    alone = [sample.name for sample in samples if (sample.group or "").startswith("\0")]
    return Found(samples, notes + noted(alone, "image", "in no group"))


def _rows(table: Path) -> tuple[list[str], list[Row], int]:
    """The heading (blank if there is none), the rows from the first image on, and its column."""
    text = _text(table)
    for delimiter in "\t;,| ":
        rows = _split(table, text, delimiter)
        for start, (_, cells) in enumerate(rows[:_PREAMBLE]):
            named = [i for i, cell in enumerate(cells) if _names_image(table, cell)]
            if not named or sum(map(bool, cells)) < 2:
                continue
            above = [cells for _, cells in rows[:start]]
            headings = [row for row in above if any(map(_role, row))] or [
                row for row in above[-1:] if len(row) >= len(cells) and sum(map(bool, row)) > 1
            ]
            if headings and sum(map(bool, headings[-1])) < 2:
                continue
            heading = headings[-1] if headings else [""] * len(cells)
            first = above.index(heading) + 1 if headings else start
            data = [row for row in rows[first:] if row[1] != heading and row[1][0][:1] != "#"]
            # Rules and units under a heading name no file. A row that lacks its path has a label.
            while data[0][0] < rows[start][0] and not re.search(r"\w", "".join(data[0][1])):
                del data[0]
            return heading, data, named[0]
    raise InputError(
        f"{table} has no row with an image file and a label; give it the columns path and label, "
        "with each path in full or relative to the table's folder"
    )


def _text(table: Path) -> str:
    from charset_normalizer import from_bytes

    with reading(table):
        if table.stat().st_size > MOST_BYTES:
            raise InputError(f"{table} is past the limit of {MOST_BYTES:,} bytes; use fewer rows")
        content = table.read_bytes()
    text = from_bytes(content, threshold=1, cp_isolation=["utf_8", "utf_16", "cp1252"]).best()
    if text is None:
        raise InputError(f"{table} is not text; save it as CSV UTF-8")
    return plain(str(text))


def _split(table: Path, text: str, delimiter: str) -> list[Row]:
    if delimiter not in text:
        return []
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=delimiter, skipinitialspace=True)
    rows = []
    try:
        for cells in reader:
            if any(cells := [cell.strip().strip("\ufeff\u200b\x1a") for cell in cells]):
                rows.append((reader.line_num, cells))
            if len(rows) > MOST_FILES:
                raise InputError(f"{table} is past the limit of {MOST_FILES:,} rows; use fewer")
    except csv.Error as error:
        raise InputError(f"{table}, line {reader.line_num}: {error}; check its quotes") from None
    return rows


def _columns(
    table: Path, heading: list[str], rows: list[Row], path_column: int
) -> tuple[dict[str, int], list[str]]:
    """Each role's column, and a note of the columns that have none."""
    used = [i for i in range(len(heading)) if any(any(cells[i : i + 1]) for _, cells in rows)]
    words = {i: _word(heading[i]) for i in used}
    columns = {"path": next((i for i in used if words[i] == "path"), path_column)}
    for role in ("split", "group", "label"):
        free = [i for i in used if i not in columns.values()]
        fitting = [i for i in free if words[i] == role] or [
            i for i in free if _role(heading[i]) == role
        ]
        if role == "label" and not fitting:
            fitting = free
        if len(fitting) > 1 or (role == "label" and not fitting):
            titles = some(heading[i] or f"column {i + 1}" for i in fitting) or "no column"
            raise InputError(
                f"in {table} the {role} may be in {titles}; add a first row that heads exactly "
                f"one column `{role}`"
            )
        if fitting:
            columns[role] = fitting[0]
    unused = [heading[i] for i in used if i not in columns.values() and heading[i]]
    return columns, noted(unused, "column", "not used")


def _word(heading: str) -> str:
    return re.sub(r"[\W_]", "", heading.lower())


def _role(heading: str) -> str | None:
    word = _word(heading)
    return next((r for r, names in _HEADINGS.items() if re.fullmatch(f"{r}|{names}", word)), None)


def _names_image(table: Path, cell: str) -> bool:
    return image_stem(cell) != cell or _file(table, cell) not in (None, table)


def _file(table: Path, cell: str) -> Path | None:
    """The file that a cell names, with either system's slashes and either spelling of accents."""
    for name in (cell, cell.replace("\\", "/")):
        for form in ("NFC", "NFD"):
            path = table.parent / os.path.expanduser(normalize(form, name))  # noqa: PTH111
            if os.path.isfile(path):  # noqa: PTH113 (Path's raises on a name that is too long)
                return path
    return None
