"""The error that users can mend, and helpers for wording it."""

import difflib
import re
from collections.abc import Iterable


class UserError(Exception):
    """Bad input. The message names the file, column or key and the mend; no traceback is shown."""


def suggest(word: str, choices: Iterable[str]) -> str:
    """Return " Did you mean 'x'?" for the nearest choice, or "" when none is near."""
    by_folded = {choice.casefold(): choice for choice in choices}
    nearest = difflib.get_close_matches(word.casefold(), by_folded, n=1)
    return f" Did you mean {by_folded[nearest[0]]!r}?" if nearest else ""


def without_secrets(address: str) -> str:
    """Hide the password and the query, also where they are not escaped or the scheme is absent."""
    return re.sub(r"^([\w+]+://|(?=[^/]+:)).*@", r"\1***@", address).partition("?")[0]
