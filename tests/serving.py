"""A real server on a free loopback port, for the length of a test."""

import socket
import threading
from contextlib import contextmanager

from prosodyfe.server import create_app
from prosodyfe.server.launch import make_server


@contextmanager
def running(frontend, **options):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        server = make_server(create_app(frontend, **options), log_config=None)
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            server.should_exit = True
            thread.join()
