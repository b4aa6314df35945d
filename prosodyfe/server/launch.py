"""Putting the app on a port."""

import gc
import socket
import sys
from contextlib import suppress
from functools import partial
from typing import Any

import uvicorn
from fastapi import FastAPI

from prosodyfe.core.errors import ProsodyError
from prosodyfe.frontend import Frontend
from prosodyfe.server.app import create_app
from prosodyfe.server.connection import Connection
from prosodyfe.server.guard import is_loopback

SHUTDOWN_S = 5  # For open replies to finish.


def serve(
    frontend: Frontend,
    host: str = "127.0.0.1",
    port: int = 8000,
    api_key: str | None = None,
    **options: Any,
) -> None:
    """Serve until interrupted. Port 0 takes any free one. `options` are `create_app`'s.

    For example, `serve(Frontend(), port=8000, max_requests=16)`.
    """
    if not api_key and not is_loopback(host):
        raise ProsodyError(
            f"other machines could reach {host or 'every address'}, so it needs a key: "
            "set PROSODYFE_API_KEY or give --api-key"
        )
    host = host.strip("[]")
    app = create_app(frontend, api_key=api_key, **options)
    for voice in (frontend, *(options.get("voices") or {}).values()):
        with suppress(ProsodyError):  # A proxy's upstream may start later.
            voice.say("1 2 3.")  # Compiles and loads what the first request would wait for.
    # Each reply leaves an encoder that only a full collection frees, and by default one comes
    # after thousands of replies. With the models' objects set aside, it is cheap to do often.
    gc.freeze()
    gc.collect()
    gc.set_threshold(700, 2, 2)
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family)
    except (OSError, OverflowError) as error:
        raise ProsodyError(f"cannot listen on {host}, port {port}: {error}") from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    address = f"[{host}]" if ":" in host else host
    print(f"Listening on http://{address}:{listener.getsockname()[1]}", file=sys.stderr, flush=True)
    with listener:
        make_server(app).run([listener])


def make_server(app: FastAPI, **config: Any) -> uvicorn.Server:
    """uvicorn, with the app's limits kept on its connections too."""
    protocol: Any = partial(Connection, app.state.limits, {})
    config |= {
        "http": protocol,
        "ws": "none",
        "log_level": "warning",
        "timeout_graceful_shutdown": SHUTDOWN_S,
    }
    # asyncio accepts a whole backlog at once, before any idle connection can make room.
    return uvicorn.Server(uvicorn.Config(app, backlog=128, **config))
