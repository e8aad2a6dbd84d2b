"""Rewrites one case's rows in the page, and leaves the rest as it is."""

import re

from .result import Check


class NoRows(Exception):
    """The page has no place for a case."""


def replace_rows(page: str, case: str, checks: list[Check]) -> str:
    """Puts `checks` in the row that starts with the case's name, and the unnamed rows below it.

    The first two cells, the name and the source, are the page's own and are kept.
    """
    rows = re.compile(rf"^(\| `{re.escape(case)}` \|[^|\n]*\|).*\n(?:\| \| \|.*\n)*", re.MULTILINE)
    found = rows.search(page)
    if found is None:
        raise NoRows(f"the page needs a row that starts with | `{case}` | SOURCE |")
    lines = (
        f"{'| | |' if index else found[1]} {' | '.join(check.cells())} |\n"
        for index, check in enumerate(checks)
    )
    return page[: found.start()] + "".join(lines) + page[found.end() :]
