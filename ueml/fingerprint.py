"""Hashes of settings, code and data. They name the result folders, so they decide what reruns."""

import hashlib
import json
import re
import sys
from collections.abc import Collection
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from ueml.files import read_json, write_json

_PACKAGE_PARENT = Path(__file__).parents[1]
_IMPORT = re.compile(r"^\s*(?:from|import) (ueml\.[\w.]+)", re.MULTILINE)


def digest(*values: Any) -> str:
    text = json.dumps(values, sort_keys=True, default=str)
    return hashlib.sha256(text.encode()).hexdigest()[:12]


def code_digest(*entries: Path | str, without: Collection[str] = ()) -> str:
    """Hash scripts or modules together with every `ueml` module that they import, at any depth."""
    pending = [_locate(entry) if isinstance(entry, str) else entry for entry in entries]
    seen: dict[Path, str] = {}
    while pending:
        path = pending.pop()
        if path is not None and path not in seen:
            seen[path], imports = _source(path)
            pending += [_locate(module) for module in imports if module not in without]
    return digest(sorted(seen.values()))


@cache
def _locate(module: str) -> Path | None:
    """Find a one-file module without importing it. A library's packages are not followed."""
    relative = module.replace(".", "/") + ".py"
    folders = (_PACKAGE_PARENT, *map(Path, sys.path))
    return next((path for folder in folders if (path := folder / relative).is_file()), None)


@cache
def _source(path: Path) -> tuple[str, list[str]]:
    text = path.read_text(encoding="utf-8")
    return digest(text), _IMPORT.findall(text)


def file_checksum(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def remembered_checksum(path: Path, memory: Path) -> str:
    """Return a file's sha256, reading it only if it may have changed since the last call.

    An edit can keep the size and the modification date, but not the inode's change time.
    """
    status = path.stat()
    state = [status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino]
    note = memory / f"{digest(path.resolve())}.json"
    with suppress(OSError, ValueError):
        known_state, checksum = read_json(note)
        if known_state == state:
            return checksum
    checksum = file_checksum(path)
    with suppress(OSError):
        write_json(note, [state, checksum])
    return checksum
