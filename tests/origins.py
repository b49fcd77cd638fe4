"""Git repositories to fetch from, and a forge that serves them."""

import base64
import subprocess
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest

TOKEN = "s3cr3t/t0ken@1"


class Origin:
    def __init__(self, root):
        self.root = root
        root.mkdir(parents=True)
        self.git("init", "--quiet", "--initial-branch", "main")

    def git(self, *arguments):
        identity = ["-c", "user.name=A", "-c", "user.email=a@example.com"]
        return subprocess.check_output(["git", "-C", self.root, *identity, *arguments], text=True).strip()

    def commit(self, files):
        for name, text in files.items():
            (self.root / name).parent.mkdir(parents=True, exist_ok=True)
            (self.root / name).write_text(text)
        self.git("add", "--all")
        self.git("commit", "--quiet", "-m", "A change")
        self.git("update-server-info")
        return self.git("rev-parse", "HEAD")


@pytest.fixture
def origin(tmp_path):
    return lambda name: Origin(tmp_path / "origins" / name)


@pytest.fixture
def forge(tmp_path):
    """Serves the origins over HTTP to whoever has the token, and takes webhook calls."""
    calls = []

    class Handler(SimpleHTTPRequestHandler):
        def do_GET(self):
            if self.headers["authorization"] == f"Basic {base64.b64encode(f'ci:{TOKEN}'.encode()).decode()}":
                return super().do_GET()
            self.send_response(401)
            self.send_header("www-authenticate", "Basic")
            self.end_headers()

        def do_POST(self):
            calls.append(self.rfile.read(int(self.headers["content-length"])))
            self.send_response(204)
            self.end_headers()

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=tmp_path / "origins")) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        host = f"127.0.0.1:{server.server_port}"
        yield SimpleNamespace(
            host=host,
            token=TOKEN,
            calls=calls,
            url=lambda name, token=TOKEN: f"http://ci:{token}@{host}/{name}/.git",
        )
        server.shutdown()
