"""Studios that the tests start, and a client that asks them as the page does."""

import http.client
import json
import shutil
import time
from urllib.parse import urlencode, urlsplit

import pytest
from websockets.sync.client import connect

from benchmarks.studio_driver import RunningStudio

PATIENCE_S = 180


class Studio(RunningStudio):
    def request(self, method, path, body=None, headers=()):
        """The status and the body. A path without a leading slash gets the token."""
        address = urlsplit(self.address)
        connection = http.client.HTTPConnection(address.netloc, timeout=PATIENCE_S)
        path = path if path.startswith("/") else address.path + path
        connection.request(method, path, body, dict(headers))
        with connection.getresponse() as response:
            answer = response.status, response.read()
        connection.close()
        return answer

    def ask(self, action, **values):
        status, body = self.request("POST", f"api/{action}", json.dumps(values))
        return status, json.loads(body)

    def call(self, action, **values):
        status, answer = self.ask(action, **values)
        assert status == 200, answer
        return answer

    def upload(self, path, content):
        status, body = self.request("PUT", f"api/upload?{urlencode({'path': path})}", content)
        return status, json.loads(body)

    def socket(self, name, **options):
        address = f"{self.address.replace('http', 'ws', 1)}api/{name}"
        return connect(address, proxy=None, open_timeout=PATIENCE_S, **options)

    def wait_for_take(self, project, size):
        for _ in range(100 * PATIENCE_S):
            if any(file.stat().st_size > size for file in self.folder.glob(f"{project}/*.wav")):
                return
            time.sleep(0.01)
        pytest.fail("the take never reached the disk")

    def follow(self, job, until=lambda job: job["state"] != "running"):
        with self.socket("jobs") as socket:
            while True:
                for each in json.loads(socket.recv(PATIENCE_S)):
                    if each["number"] == job["number"] and until(each):
                        return each


@pytest.fixture(scope="session")
def start_studio(tmp_path_factory, target_only_voice):
    """In a new folder with one voice, Ready, so that the studio has no first run to prepare."""

    def start():
        folder = tmp_path_factory.mktemp("outside") / "studio"
        folder.mkdir()
        shutil.copy(target_only_voice, folder / "Ready.voice")
        return Studio(folder)

    return start


@pytest.fixture(scope="session")
def studio(start_studio):
    """Shared, so each test works on a project of its own."""
    with start_studio() as running:
        yield running


@pytest.fixture
def speech(demo):
    """Half a minute of recordings, each with its text."""
    return sorted((demo / "ljspeech" / "train").iterdir())[:20]


@pytest.fixture
def project(studio, speech, request):
    """The folder of a project that holds `speech`."""
    folder = studio.folder / request.node.name[5:40]
    folder.mkdir()
    for file in speech:
        shutil.copy(file, folder)
    return folder
