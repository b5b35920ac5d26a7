"""The values of a workbook's cells."""

from datetime import date, datetime, time, timedelta

from python_calamine import CellError

from ssisdb.datatypes.moments import DAY_ZERO

MOMENTS = (date, datetime, time, timedelta)


def as_datetime(cell: date | time | timedelta) -> datetime:
    if isinstance(cell, datetime):
        return cell
    if isinstance(cell, timedelta):
        return DAY_ZERO + cell
    return datetime.combine(DAY_ZERO, cell) if isinstance(cell, time) else datetime.combine(cell, time())


def cell_text(cell: object) -> str:
    """Spell a cell for a text column: numbers as Excel's General format has them, dates in ISO form."""
    if isinstance(cell, float):
        return f"{cell:.0f}" if cell.is_integer() and abs(cell) < 2**53 else f"{cell:.15G}"
    if isinstance(cell, CellError):
        return cell.value
    if isinstance(cell, timedelta):
        minutes, seconds = divmod(round(cell.total_seconds()), 60)
        return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}"
    return str(cell)
