"""An OpenAI-compatible speech server, with a page on which to hear it."""

from prosodyfe.errors import require

require("fastapi", extra="server")
require("uvicorn", extra="server")
require("av", extra="server")

from prosodyfe.server.app import create_app  # noqa: E402
from prosodyfe.server.running import serve  # noqa: E402

__all__ = ["create_app", "serve"]
