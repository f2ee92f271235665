"""Fetching the catalogue's files into one cache that all experiments share."""

import os
import shutil
import time
import zipfile
import zlib
from collections.abc import Callable
from functools import partial
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

import pooch
import requests
from filelock import FileLock

from ueml.data.catalogue import FILES
from ueml.errors import UserError, without_secrets
from ueml.files import atomic

# Seconds to wait before each try at one address.
_PAUSES = (0, 1, 3)
_TIMEOUT = 20


def fetch(filename: str) -> Path:
    """Return the cached copy of a catalogue file, downloading it if it is absent or damaged."""
    cache = Path(os.environ.get("UEML_CACHE_DIR") or pooch.os_cache("ueml")).expanduser()
    path, sha256 = cache / filename, FILES[filename].sha256

    def is_cached() -> bool:
        return path.is_file() and pooch.file_hash(str(path)) == sha256

    # Before the lock, so that a full cache may be read-only.
    if is_cached():
        return path
    failures = []
    try:
        with FileLock(cache / f".{filename}.lock"):
            if is_cached():
                return path
            for stale in cache.glob(f".partial-*-{filename}"):
                stale.unlink()
            for address in _addresses(filename):
                if (failure := _try_address(address, path, sha256)) is None:
                    return path
                failures.append(f"  {without_secrets(address)}: {failure}\n")
    except OSError as error:
        raise UserError(
            f"Cannot write {filename} to the cache {cache}: {error.strerror}. "
            "Make room there, or set UEML_CACHE_DIR to another folder."
        ) from None
    raise UserError(
        f"Cannot get {filename}:\n{''.join(failures)}Run again once the address answers, or put "
        f"the file (sha256 {sha256}) in a folder and set UEML_DATA_MIRROR to that folder."
    )


def _addresses(filename: str) -> tuple[str, ...]:
    mirror = os.environ.get("UEML_DATA_MIRROR")
    if not mirror:
        return FILES[filename].urls
    if mirror.startswith("file://"):
        mirror = url2pathname(urlsplit(mirror).path)
    if "://" not in mirror:
        return (str(Path(mirror).expanduser() / filename),)
    base, mark, query = mirror.partition("?")
    return (f"{base.rstrip('/')}/{filename}{mark}{query}",)


def _try_address(address: str, path: Path, sha256: str) -> str | None:
    """Put the verified file at `path`, or say why not. Requests' own messages quote passwords."""
    copy: Callable[[str, str], object]
    if "://" in address:
        download = pooch.HTTPDownloader(progressbar=True, chunk_size=1 << 16, timeout=_TIMEOUT)
        copy = partial(download, pooch=None)
    elif os.access(address, os.R_OK):
        copy = shutil.copyfile
    else:
        return "no such file, or no permission to read it"
    for pause in _PAUSES:
        time.sleep(pause)
        try:
            with atomic(path) as scratch:
                copy(address, str(scratch))
                _unzip(scratch, path.name)
                if (found := pooch.file_hash(str(scratch))) != sha256:
                    raise _WrongFile(f"wrong checksum {found}")
            return None
        except _WrongFile as error:
            return str(error)
        except (zipfile.BadZipFile, zlib.error):
            return "the zip archive is damaged"
        except requests.HTTPError as error:
            status = getattr(error.response, "status_code", 500)
            failure = f"HTTP {status}"
            if status < 500 and status not in (408, 429):
                break
        except ValueError:
            return "not a valid HTTP address; percent-encode any special character in a password"
        except requests.RequestException as error:
            failure = f"the transfer failed ({type(error).__name__})"
    return failure


def _unzip(scratch: Path, filename: str) -> None:
    """Replace a zip archive by its member of that name."""
    if not zipfile.is_zipfile(scratch):
        return
    with zipfile.ZipFile(scratch) as archive:
        members = [name for name in archive.namelist() if Path(name).name == filename]
        if not members:
            raise _WrongFile("the zip archive does not hold it")
        content = archive.read(members[0])
    scratch.write_bytes(content)


class _WrongFile(Exception):
    """The address serves other bytes, so another try would not help."""
