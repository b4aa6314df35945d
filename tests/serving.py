"""A real server on a free loopback port, for the length of a test."""

import socket
import threading
from contextlib import contextmanager

from prosodyfe.server import create_app
from prosodyfe.server.launch import add_wyoming, make_server


@contextmanager
def running(frontend, wyoming=None, **options):
    """Its URL. `wyoming` is a socket on which to speak that protocol too."""
    app = create_app(frontend, **options)
    if wyoming:
        add_wyoming(app, wyoming)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        server = make_server(app, log_config=None)
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            server.should_exit = True
            thread.join()
