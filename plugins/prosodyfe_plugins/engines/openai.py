"""Any server that offers OpenAI's `POST /v1/audio/speech`. The host's aligner times its words."""

import http.client
import json
import os
import re
import tempfile
import time
import urllib.error
import urllib.parse
import urllib.request
from pathlib import Path
from typing import Any

from prosodyfe import Audio, Language, ProsodyError, Sentence, read_audio
from prosodyfe_plugins.engines.common import text_for

# Not OPENAI_API_KEY, which is not for other people's servers.
KEY_VARIABLE = "PROSODYFE_ENGINE_KEY"
RETRY_STATUSES = (429, 502, 503, 504)
BACKOFF_S = (0.5, 2.0, 8.0)
MAX_BYTES = 64 * 2**20  # For one sentence.


class _NoRedirects(urllib.request.HTTPRedirectHandler):
    """A redirect would carry the key to another host."""

    def redirect_request(self, *_: Any, **__: Any) -> None:
        return None


def _key() -> str:
    return os.environ.get(KEY_VARIABLE, "").strip()


class OpenAi:
    """`url` is the server's base, such as http://localhost:8880/v1."""

    def __init__(
        self,
        language: Language,
        url: str = "",
        voice: str = "alloy",
        model: str = "tts-1",
        timeout_s: float = 60.0,
    ) -> None:
        parts = urllib.parse.urlsplit(url)
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.username:
            raise ProsodyError(
                "the openai engine needs the option engine.url, such as http://localhost:8880/v1, "
                f"with any key in {KEY_VARIABLE}"
            )
        if parts.path in ("", "/"):
            base = "/v1"
        else:
            base = parts.path.rstrip("/").removesuffix("/audio/speech")
        self.target = parts._replace(path=f"{base}/audio/speech").geturl()
        self.url = self.target.partition("?")[0]  # For messages: a query may hold a key.
        self.language, self.timeout_s = language, timeout_s
        self.fields = {"model": model, "voice": voice, "response_format": "wav"}
        self.opener = urllib.request.build_opener(_NoRedirects)

    def speak(self, sentence: Sentence) -> tuple[Audio, None]:
        body = self.fields | {"input": text_for(self.language, sentence, "openai")}
        # Hosted servers' firewalls often refuse urllib's own name.
        headers = {"Content-Type": "application/json", "User-Agent": "prosodyfe"}
        if key := _key():
            if not (key.isascii() and key.isprintable()):  # http.client's error would show it.
                raise ProsodyError(f"{KEY_VARIABLE} has a line break or another odd character")
            headers["Authorization"] = f"Bearer {key}"
        request = urllib.request.Request(self.target, json.dumps(body).encode(), headers)
        try:
            content = self._fetch_with_retries(request)
        except urllib.error.HTTPError as error:
            with error:
                said = error.read(2**14).decode(errors="replace")
            said = " ".join((said.replace(key, "[key]") if key else said).split())[:300]
            raise ProsodyError(f"{self.url} answered {error.code}: {said}") from error
        except (OSError, http.client.HTTPException) as error:
            cause = getattr(error, "reason", error)
            if isinstance(cause, TimeoutError):
                cause = f"timed out after {self.timeout_s:g} s (the option engine.timeout_s)"
            raise ProsodyError(f"no speech from {self.url}: {cause}") from error
        return self._decode(content), None

    def _decode(self, content: bytes) -> Audio:
        """Some servers answer in a format of their own choice, whatever was asked for."""
        wav = re.match(rb"(?s)RIFF.{8,200}?data(....)", content)
        if wav and int.from_bytes(wav[1], "little") > MAX_BYTES:  # A placeholder, round or not.
            content = content[: wav.start(1)] + b"\xff" * 4 + content[wav.end(1) :]
        with tempfile.TemporaryDirectory(prefix="prosodyfe-") as folder:
            (path := Path(folder, "answer")).write_bytes(content)
            try:
                return read_audio(path)
            except ProsodyError as error:
                cause = str(error).replace(str(path), "its answer")
                start = content.replace(_key().encode(), b"[key]") if _key() else content
                raise ProsodyError(
                    f"{self.url} did not return audio that can be read ({start[:80]!r}): {cause}"
                ) from error

    def _fetch_with_retries(self, request: urllib.request.Request) -> bytes:
        for wait_s in BACKOFF_S:
            try:
                return self._fetch(request)
            except urllib.error.HTTPError as error:
                if error.code not in RETRY_STATUSES:
                    raise
                with error:
                    asked_s = error.headers.get("Retry-After", "")
                time.sleep(min(int(asked_s), self.timeout_s) if asked_s.isdecimal() else wait_s)
        return self._fetch(request)

    def _fetch(self, request: urllib.request.Request) -> bytes:
        deadline, content = time.monotonic() + self.timeout_s, bytearray()
        with self.opener.open(request, timeout=self.timeout_s) as response:
            while block := response.read1(2**16):
                content += block
                if time.monotonic() > deadline:
                    raise TimeoutError
                if len(content) > MAX_BYTES:
                    raise ProsodyError(
                        f"{self.url} sent over {MAX_BYTES >> 20} MiB for one sentence"
                    )
            if response.length:
                raise ConnectionError("the answer was cut short")
        return bytes(content)
