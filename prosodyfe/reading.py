"""Reading a text of any length aloud into a file."""

from contextlib import ExitStack
from os import PathLike

from prosodyfe.audiofile import audio_writer, check_suffix
from prosodyfe.frontend import Frontend, Preceding, Text


def say_to_file(
    frontend: Frontend,
    text: Text,
    output: str | PathLike[str],
    *,
    context: Preceding = None,
    timings_out: str | PathLike[str] | None = None,
    plot: str | PathLike[str] | None = None,
    progress: bool = False,
) -> None:
    check_suffix(output)
    with ExitStack() as stack:
        write = None
        for speech in frontend.stream(text, context):
            write = write or stack.enter_context(audio_writer(output, speech.rate_hz, 1))
            write(speech.samples)
