"""Finding the row of column names beneath any title, notes and empty rows."""

from collections.abc import Sequence
from statistics import median_high

SAMPLE_ROWS = 1_000
"""How many of a file's first rows show its layout."""

_MOST_ROWS_ABOVE = 30


def filled_width(row: Sequence[str]) -> int:
    """The length of a row without the blank cells at its end."""
    width = len(row)
    while width and not row[width - 1].strip():
        width -= 1
    return width


def find_header(rows: Sequence[Sequence[str]]) -> int | None:
    """The position of the header: the first row that is not clearly narrower than the table beneath it."""
    filled = {position: width for position, row in enumerate(rows) if (width := filled_width(row))}
    if not filled:
        return None
    margin = min(next(i for i, cell in enumerate(rows[position]) if cell.strip()) for position in filled)
    positions, widths = list(filled), [width - margin for width in filled.values()]

    start = 0
    for index in range(1, min(len(positions), _MOST_ROWS_ABOVE)):
        follows_a_gap = positions[index] > positions[index - 1] + 1
        if follows_a_gap and max(widths[:index]) < widths[index] and _are_names(rows[positions[index]]):
            start = index
            break
    for index in range(start, min(len(positions) - 1, _MOST_ROWS_ABOVE)):
        beneath = max(widths[index + 1], median_high(widths[index + 1 :]))
        if not _is_a_note(rows[positions[index]][margin:], widths[index], beneath):
            return positions[index]
        start = index + 1
    return positions[start]


def _are_names(row: Sequence[str]) -> bool:
    cells = [cell.strip() for cell in row if cell.strip()]
    return 2 * sum(cell[0].isdigit() for cell in cells) < len(cells)


def _is_a_note(row: Sequence[str], width: int, width_beneath: int) -> bool:
    cells = [cell.strip() for cell in row if cell.strip()]
    if len(cells) == 1:
        return width < width_beneath or width_beneath > 2
    if width >= width_beneath:
        return False
    labels_a_value = cells[0].endswith(":") or not _are_names(cells)
    return cells[0].startswith("#") or (len(cells) == 2 and (labels_a_value or width_beneath > 3))
