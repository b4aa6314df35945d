"""espeak-ng, as a separate program. The host's aligner times its words."""

import shutil
import subprocess

from prosodyfe import Audio, Language, ProsodyError, Sentence
from prosodyfe_plugins.engines.common import decode, default_voice, text_for


class Espeak:
    faithful = True  # It reads by rule, so it neither skips nor invents a word.

    def __init__(
        self, language: Language, voice: str | None = None, words_per_minute: int = 160
    ) -> None:
        program = shutil.which("espeak-ng")
        if program is None:
            raise ProsodyError("espeak-ng is not on PATH; install it (apt install espeak-ng)")
        self.language = language
        voice = voice or default_voice(language, "espeak")
        # A language writes its own text for its own voice, or a variant of it such as "+f3".
        self.is_default = voice.split("+")[0] == self.language.voices.get("espeak")
        self.command = [
            program,
            "--stdin",
            "--stdout",
            "-b1",
            "-v",
            voice,
            "-s",
            str(words_per_minute),
        ]

    def speak(self, sentence: Sentence) -> tuple[Audio, None]:
        # The text goes by standard input, so it can never be taken for an option.
        text = text_for(self.language, sentence, "espeak") if self.is_default else sentence.spoken
        done = subprocess.run(self.command, input=text.encode(), capture_output=True, check=False)
        if done.returncode:
            voice = self.command[-3]
            raise ProsodyError(
                f"espeak-ng, voice '{voice}': {done.stderr.decode(errors='replace').strip()}"
            )
        return decode(done.stdout, "espeak-ng"), None
