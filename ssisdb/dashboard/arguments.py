"""A page's query arguments, checked and typed for the catalog. An absent one is NULL."""

from datetime import date

from flask import abort, request

from ssisdb.catalog.connection import typed

LONGEST_TEXT = 260
LARGEST_ID = 2**63 - 1


def number(name: str, largest: int = LARGEST_ID) -> object:
    given = request.args.get(name, "")
    if given and not (given.isascii() and given.isdecimal() and len(given) < 20 and int(given) <= largest):
        abort(400, f"{name} must be a whole number, at most {largest:,}.")
    return typed(int(given) if given else None, "bigint" if largest == LARGEST_ID else "int")


def text(name: str) -> object:
    given = request.args.get(name, "").strip()
    if len(given) > LONGEST_TEXT:
        abort(400, f"{name} may have at most {LONGEST_TEXT} characters.")
    return typed(given or None, f"nvarchar({2 * LONGEST_TEXT})")


def day(name: str) -> object:
    given = request.args.get(name)
    try:
        return typed(date.fromisoformat(given) if given else None, "date")
    except ValueError:
        abort(400, f"{name} must be a date such as 2024-01-31.")
