"""espeak-ng, as a separate program. The host's aligner times its words."""

import io
import shutil
import subprocess

import soundfile

from prosodyfe import Audio, Language, ProsodyError, Sentence
from prosodyfe_plugins.engines.common import check_range, default_voice, text_for


class Espeak:
    def __init__(
        self, language: Language, voice: str | None = None, words_per_minute: int = 160
    ) -> None:
        program = shutil.which("espeak-ng")
        if program is None:
            raise ProsodyError("espeak-ng is not on PATH; install it with apt or brew")
        check_range("words_per_minute", words_per_minute, 80, 450)
        self.language, self.voice = language, voice or default_voice(language, "espeak")
        name, usual = self.voice.split("+")[0], language.voices.get("espeak", "")
        # A language writes its own text for its own voice, or a variant of it such as "+f3".
        self.is_default = name == usual
        # It reads by rule, so in the text's own language it neither skips nor invents a word.
        self.faithful = name.split("-")[0] == usual.split("-")[0]
        self.command = [program, "--stdin", "--stdout", "-b1", f"-s{words_per_minute}"]

    def speak(self, sentence: Sentence) -> tuple[Audio, None]:
        # The text goes by standard input, so it can never be taken for an option.
        text = text_for(self.language, sentence, "espeak") if self.is_default else sentence.spoken
        command = [*self.command, "-v", self.voice]
        done = subprocess.run(command, input=text.encode(), capture_output=True, check=False)
        if done.returncode:
            said = done.stderr.decode(errors="replace").strip()
            raise ProsodyError(f"espeak-ng, voice '{self.voice}': {said}")
        samples, rate_hz = soundfile.read(io.BytesIO(done.stdout), dtype="float32")
        if not len(samples):
            raise ProsodyError("espeak-ng returned empty audio")
        return Audio(samples, rate_hz), None
