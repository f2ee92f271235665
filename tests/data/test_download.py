import errno
import hashlib
import io
import socket
import threading
import traceback
import zipfile
from base64 import b64encode
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from ueml.data import download
from ueml.data.catalogue import File
from ueml.data.download import fetch
from ueml.errors import UserError

CONTENT = b"a,b\n" + b"1,2\n" * 50_000
CUT = "cut"


class Handler(BaseHTTPRequestHandler):
    """Gives each path's answers in turn, the last one for ever: bytes, a status, or a cut."""

    def do_GET(self):
        self.server.asked.append(self.path)
        self.server.authorization = self.headers["Authorization"]
        answers = self.server.answers.get(self.path, [404])
        answer = answers.pop(0) if len(answers) > 1 else answers[0]
        if isinstance(answer, int):
            self.send_error(answer)
            return
        body = CONTENT if answer == CUT else answer
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body[: len(body) // 2] if answer == CUT else body)

    def log_message(self, *_):
        pass


@pytest.fixture
def server(tmp_path, monkeypatch):
    """A catalogue of one file, whose upstream and pinned copy are both on loopback."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.asked, server.answers = [], {}
        server.host = f"127.0.0.1:{server.server_port}"
        urls = (f"http://{server.host}/upstream", f"http://{server.host}/pinned")
        files = {"t.csv": File(hashlib.sha256(CONTENT).hexdigest(), urls)}
        monkeypatch.setattr(download, "FILES", files)
        monkeypatch.setattr(download, "_PAUSES", (0, 0, 0))
        monkeypatch.setenv("UEML_CACHE_DIR", str(tmp_path / "cache"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.delenv("UEML_DATA_MIRROR", raising=False)
        threading.Thread(target=server.serve_forever, args=(0.005,)).start()
        yield server
        server.shutdown()


def cached(tmp_path):
    return [path.name for path in (tmp_path / "cache").iterdir() if path.suffix != ".lock"]


def zipped(name):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(name, CONTENT)
        archive.writestr("readme.txt", "text")
    return stream.getvalue()


def damaged_zip():
    content = bytearray(zipped("t.csv"))
    content[35:60] = b"\xff" * 25
    return bytes(content)


FAULTS = {
    "missing": (404, 1, "HTTP 404"),
    "busy": (503, 3, "HTTP 503"),
    "cut": (CUT, 3, "the transfer failed"),
    "other bytes": (b"<html>Sign in</html>", 1, "wrong checksum"),
    "other zip": (zipped("other.csv"), 1, "the zip archive does not hold it"),
    "damaged zip": (damaged_zip(), 1, "the zip archive is damaged"),
}


@pytest.mark.parametrize("body", [CONTENT, zipped("folder/t.csv")], ids=["plain", "zip"])
def test_a_file_is_downloaded_once(server, tmp_path, body):
    server.answers["/upstream"] = [body]
    with ThreadPoolExecutor(4) as pool:
        paths = list(pool.map(fetch, ["t.csv"] * 4))
    assert {path.read_bytes() for path in [*paths, fetch("t.csv")]} == {CONTENT}
    assert server.asked == ["/upstream"]
    assert cached(tmp_path) == ["t.csv"]


def test_a_passing_fault_is_retried(server):
    server.answers["/upstream"] = [CUT, 503, CONTENT]
    assert fetch("t.csv").read_bytes() == CONTENT
    assert server.asked == ["/upstream"] * 3


@pytest.mark.parametrize("fault", FAULTS)
def test_the_pinned_copy_stands_in_for_upstream(server, fault):
    answer, tries, _ = FAULTS[fault]
    server.answers |= {"/upstream": [answer], "/pinned": [CONTENT]}
    assert fetch("t.csv").read_bytes() == CONTENT
    assert server.asked == ["/upstream"] * tries + ["/pinned"]


@pytest.mark.parametrize("fault", FAULTS)
def test_a_failure_names_file_cause_and_mend_and_leaves_nothing(server, tmp_path, fault):
    answer, _, cause = FAULTS[fault]
    server.answers["/upstream"] = [answer]
    message = rf"(?s)t\.csv.*/upstream: {cause}.*/pinned: HTTP 404.*UEML_DATA_MIRROR"
    with pytest.raises(UserError, match=message):
        fetch("t.csv")
    assert cached(tmp_path) == []


def test_a_damaged_cache_and_a_killed_download_are_replaced(server, tmp_path):
    server.answers["/upstream"] = [CONTENT]
    fetch("t.csv").write_bytes(CONTENT[:9])
    (tmp_path / "cache" / ".partial-1-t.csv").write_bytes(CONTENT[:9])
    assert fetch("t.csv").read_bytes() == CONTENT
    assert cached(tmp_path) == ["t.csv"]


@pytest.mark.parametrize("spell", [str, lambda folder: folder.as_uri()], ids=["path", "uri"])
def test_a_mirror_folder_is_the_only_source(server, tmp_path, monkeypatch, spell):
    server.answers["/upstream"] = [CONTENT]
    mirror = tmp_path / "my mirror"
    mirror.mkdir()
    monkeypatch.setenv("UEML_DATA_MIRROR", spell(mirror))
    with pytest.raises(UserError, match=r"my mirror/t\.csv: no such file"):
        fetch("t.csv")
    (mirror / "t.csv").write_bytes(b"edited")
    with pytest.raises(UserError, match="wrong checksum"):
        fetch("t.csv")
    (mirror / "t.csv").write_bytes(CONTENT)
    assert fetch("t.csv").read_bytes() == CONTENT
    assert server.asked == []


def test_a_mirror_address_is_the_only_source(server, monkeypatch):
    server.answers |= {"/upstream": [CONTENT], "/m/t.csv?token=x": [404, CONTENT]}
    monkeypatch.setenv("UEML_DATA_MIRROR", f"http://me:word@{server.host}/m/?token=x")
    with pytest.raises(UserError, match="HTTP 404"):
        fetch("t.csv")
    assert fetch("t.csv").read_bytes() == CONTENT
    assert server.asked == ["/m/t.csv?token=x"] * 2
    assert server.authorization == f"Basic {b64encode(b'me:word').decode()}"


@pytest.mark.parametrize(
    "mirror",
    [
        "http://me:SECRET@{host}/m",
        "http://me:p@SECRET@{host}/m",
        "http://me:a SECRET@{host}/m",
        "http://me:€SECRET@{host}/m",
        "http://SECRET@{closed}/m",
        "http://{host}/m?token=SECRET",
        "http://{host}/m?SECRET",
        "me:SECRET@{host}/m",
    ],
)
def test_a_secret_in_the_mirror_is_never_shown(server, monkeypatch, capfd, mirror):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = mirror.format(host=server.host, closed=f"127.0.0.1:{closed.getsockname()[1]}")
        monkeypatch.setenv("UEML_DATA_MIRROR", address)
        with pytest.raises(UserError, match=r"127\.0\.0\.1") as caught:
            fetch("t.csv")
    assert "SECRET" not in "".join([*traceback.format_exception(caught.value), *capfd.readouterr()])


def test_a_full_disk_is_not_blamed_on_the_server(server, tmp_path, monkeypatch):
    class FullDisk(io.FileIO):
        def write(self, chunk):
            super().write(chunk[:100])
            raise OSError(errno.ENOSPC, "No space left on device")

    server.answers["/upstream"] = [CONTENT]
    with monkeypatch.context() as patch:
        patch.setattr("pooch.downloaders.open", lambda path, _: FullDisk(path, "w"), raising=False)
        with pytest.raises(UserError, match=r"t\.csv.*No space left.*UEML_CACHE_DIR"):
            fetch("t.csv")
    assert (cached(tmp_path), server.asked) == ([], ["/upstream"])
    assert fetch("t.csv").read_bytes() == CONTENT
