"""The error that users can mend, and helpers for wording it."""

import difflib
import re
from collections.abc import Iterable

_USERINFO = re.compile(r"(?<=://)\S*@")
_QUERY = re.compile(r"(?<=\?)[\w.%-]+=[^\s'\")]*")


class UserError(Exception):
    """Bad input. The message names the file, column or key and the mend; no traceback is shown."""


def suggest(word: str, choices: Iterable[str]) -> str:
    """Return " Did you mean 'x'?" for the nearest choice, or "" when none is near."""
    by_folded = {choice.casefold(): choice for choice in choices}
    nearest = difflib.get_close_matches(word.casefold(), by_folded, n=1)
    return f" Did you mean {by_folded[nearest[0]]!r}?" if nearest else ""


def redact(text: str) -> str:
    """Hide the passwords and query tokens of every address in the text."""
    return _QUERY.sub("***", _USERINFO.sub("***@", text))
