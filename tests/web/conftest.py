import threading

import pytest
from werkzeug.serving import make_server

from battlebayes.web.server import make_app


@pytest.fixture
def client(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return make_app().test_client()


@pytest.fixture
def site(client):
    """The address of a server in an empty folder."""
    server = make_server("127.0.0.1", 0, client.application, threaded=True)
    threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
    yield f"http://127.0.0.1:{server.port}"
    server.shutdown()
