import json
import socket
from urllib.parse import quote, urlsplit

import pytest
from starlette.responses import PlainTextResponse
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from pipeline.studio.api.calls import LARGEST_REQUEST_BYTES
from pipeline.studio.api.uploads import LARGEST_UPLOAD_BYTES
from pipeline.studio.guard import Guard
from pipeline.studio.server import Server

SECRET = b"kept outside the studio"
SOCKETS = ["jobs", "take", "live"]


@pytest.fixture
def outside(studio):
    path = studio.folder.parent / "secret.txt"
    path.write_bytes(SECRET)
    return path


def handshake_status(studio, path, host=None, origin=None):
    """The connection always goes to the studio; only what it is told differs."""
    address = urlsplit(studio.address)
    with socket.create_connection((address.hostname, address.port)) as connection:
        try:
            with connect(f"ws://{host or address.netloc}{path}", sock=connection, origin=origin):
                return 101
        except InvalidStatus as error:
            return error.response.status_code


def test_it_listens_on_loopback_alone(tmp_path):
    server = Server(tmp_path, 0)
    with server._socket as listener:
        assert listener.getsockname() == ("127.0.0.1", urlsplit(server.address).port)


@pytest.mark.parametrize("path", ["", "main.js", "files/Ready.voice", "demo/Demo%20man"])
def test_nothing_is_served_without_the_token(studio, path):
    token = urlsplit(studio.address).path.strip("/")
    assert studio.request("GET", f"/{token}/{path}")[0] == 200
    for start in ("", f"/{token[:-1]}", f"/{token}x", "/%FF"):
        status, body = studio.request("GET", f"{start}/{path}")
        assert status == 403
        assert token.encode() not in body


def test_nothing_is_done_without_the_token(studio):
    assert studio.request("POST", "/api/delete_project", '{"project": "Ready"}')[0] == 403
    assert (studio.folder / "Ready.voice").exists()


@pytest.mark.parametrize(
    ("header", "value", "status"),
    [
        ("Host", "localhost:{port}", 200),
        ("Host", "elsewhere.invalid:{port}", 403),
        ("Host", "127.0.0.1.elsewhere.invalid:{port}", 403),
        ("Origin", "http://127.0.0.1:{port}", 200),
        ("Origin", "http://elsewhere.invalid", 403),
        ("Origin", "http://127.0.0.1:1", 403),
        ("Origin", "null", 403),
    ],
)
def test_host_and_origin_must_be_our_own(studio, header, value, status):
    address = urlsplit(studio.address)
    value = value.format(port=address.port)
    assert studio.request("POST", "api/about", "{}", {header: value})[0] == status
    for name in SOCKETS[: 1 if status == 200 else None]:
        answer = handshake_status(studio, f"{address.path}api/{name}", **{header.lower(): value})
        assert answer == {200: 101, 403: 403}[status]


@pytest.mark.parametrize("name", SOCKETS)
def test_a_websocket_needs_the_token(studio, name):
    assert handshake_status(studio, f"/api/{name}") == 403


def test_the_browsers_address_works_once():
    guard = Guard(PlainTextResponse("page"), "token", "invitation", 1234)
    scope = {"type": "http", "path": "/invitation/", "headers": [(b"host", b"127.0.0.1:1234")]}

    def answer():
        sent = []

        async def send(message):
            sent.append(message)

        with pytest.raises(StopIteration):
            guard(scope, None, send).send(None)
        return sent[0]["status"], dict(sent[0]["headers"]).get(b"location")

    assert answer() == (307, b"/token/")
    assert answer() == (403, None)


@pytest.mark.parametrize("path", ["../secret.txt", "a/../../secret.txt", "..\\secret.txt", "{}"])
def test_no_path_leaves_the_folder(studio, outside, path):
    path = path.format(outside)
    for spelling in (path, quote(path, safe="")):
        for top in ("files/", "reports/Ready/", "reports/Ready/../", ""):
            status, body = studio.request("GET", top + spelling)
            assert status in (403, 404)
            assert SECRET not in body
    assert studio.upload(path, b"new")[0] == 403
    assert studio.ask("hear", path=path)[0] == 403
    assert studio.ask("delete_recording", path=path)[0] == 403
    assert studio.ask("delete_project", project=path)[0] == 403
    assert studio.ask("restore", deletion=path)[0] == 403
    assert studio.ask("mend_transcript", project="Ready", file=path, text="new")[0] == 403
    with studio.socket("take") as take:
        take.send(json.dumps({"folder": path, "rate_hz": 16_000, "text": ""}))
        assert "cannot be a name" in json.loads(take.recv())["failure"]
    assert outside.read_bytes() == SECRET
    assert {path.name for path in outside.parent.iterdir()} == {"studio", "secret.txt"}


def test_no_link_leads_out_of_the_folder(studio, outside, project):
    (project / "link.txt").symlink_to(outside)
    (project / "above").symlink_to(outside.parent)
    for path in (f"{project.name}/link.txt", f"{project.name}/above/secret.txt"):
        assert studio.request("GET", f"files/{path}")[0] == 403
        assert studio.upload(path, b"new")[0] == 403
    for action in ("check", "open_corpus"):
        assert "leads outside" in studio.ask(action, project=project.name)[1]["failure"]
    cards = {card["name"]: card for card in studio.call("list_projects")["projects"]}
    assert "leads outside" in cards[project.name]["failure"]
    assert cards["Ready"]["trained"]


def test_no_list_leads_out_of_the_folder(studio, project, speech):
    (project / "wav.scp").write_text(f"one {speech[0]}\n")
    assert "leads outside" in studio.ask("check", project=project.name)[1]["failure"]


def test_an_oversized_upload_is_refused_before_it_is_sent(studio):
    declared = {"Content-Length": str(LARGEST_UPLOAD_BYTES + 1)}
    status, body = studio.request("PUT", "api/upload?path=Huge/film.mp4", headers=declared)
    assert status == 413
    assert "film.mp4 is over 8 GB" in json.loads(body)["failure"]
    assert not (studio.folder / "Huge").exists()
    assert not list(studio.folder.rglob("film.mp4"))


def test_a_body_of_undeclared_length_has_its_limit_too(studio):
    chunks = iter([b"{}", b" " * LARGEST_REQUEST_BYTES])
    assert studio.request("POST", "api/about", chunks)[0] == 413
