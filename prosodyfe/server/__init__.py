"""An OpenAI-compatible speech server, with a page on which to hear it, and a Wyoming one."""

from prosodyfe.core.errors import require

require("fastapi", extra="server")
require("uvicorn", extra="server")
require("av", extra="server")

from prosodyfe.server.app import create_app  # noqa: E402
from prosodyfe.server.launch import serve  # noqa: E402

__all__ = ["create_app", "serve"]
