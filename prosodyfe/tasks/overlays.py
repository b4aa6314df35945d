"""`say` and `align` into an EPUB 3 with media overlays: the book and its audio, to read along."""

import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import Any

from prosodyfe import audiofile
from prosodyfe.audiofile.lazy import LazyAudio
from prosodyfe.core.book import Book, Clip
from prosodyfe.core.errors import ProsodyError
from prosodyfe.files import StrPath, atomic_path, hidden_beside, is_file, together
from prosodyfe.files.paths import check_outputs
from prosodyfe.files.reading import open_book
from prosodyfe.frontend import Frontend, pipeline_of
from prosodyfe.host.abilities import OverlayWriter
from prosodyfe.pipeline.long_alignment import PAUSE
from prosodyfe.pipeline.runner import Text
from prosodyfe.tasks.longform import Report, align_file, say_file
from prosodyfe.text import books

BIT_RATE_KBPS = 64  # For each channel. Constant, so that a player seeks to the right time.
MAX_PART_S = 1800.0  # Players load an audio file whole.
_CORE_AUDIO = {("MPEG_LAYER_III", ".mp3"), ("AAC", ".m4a"), ("AAC", ".m4b")}
_BLOCK = 1 << 18


def is_epub(output: StrPath) -> bool:
    return Path(output).suffix.lower() == ".epub"


def say_epub(
    frontend: Frontend,
    book: Text,
    output: StrPath,
    *,
    source: StrPath | None = None,
    keep: Iterable[str] = (),
    bit_rate_kbps: int | None = None,
    **options: Any,
) -> Report:
    """Speak a book, or Markdown, into an EPUB that plays and highlights each sentence.

    `source` and `keep` are what `read_book` was given. If that is an EPUB, the output is a copy of
    it; otherwise it is a new book. `options` are `say_file`'s, such as `progress`.

    >>> report = say_epub(Frontend(engine="espeak"), "# One\\n\\nWe left.", "away.epub")
    >>> read_book("away.epub").chapters[0].title
    'One'
    """
    for name in ("master", "audio_format", "narrator", "report"):
        if options.pop(name, None) not in (None, True, False):
            raise ProsodyError(f"cannot write {output}: an EPUB takes no {name.replace('_', ' ')}")
    for name in ("title", "author", "cover"):
        if options.pop(name, None) is not None:
            raise ProsodyError(f"cannot write {output}: an EPUB keeps the book's own {name}")
    with _writing("say", frontend, book, output, source, keep) as (book, folder, write):
        # It has the same name each time, so that a job that was stopped finds its saved work.
        audio = hidden_beside(Path(output).resolve(), "flac")
        try:
            report = say_file(frontend, book, audio, report=False, **options)
            clips = _encoded(list(_clips(report, audio)), report, folder, bit_rate_kbps)
        finally:
            audio.unlink(missing_ok=True)
        write(clips)
    return report


def align_epub(
    frontend: Frontend,
    recording: StrPath,
    book: Text,
    output: StrPath,
    *,
    source: StrPath | None = None,
    keep: Iterable[str] = (),
    progress: bool = False,
) -> Report:
    """Make an EPUB that plays a person's reading of a book, or of a part of it.

    `source` and `keep` are as for `say_epub`. An MP3 or AAC recording goes in unchanged.

    >>> align_epub(Frontend(), "speech.wav", TEXT, "roses.epub").passages[0].text == TEXT
    True
    """
    check_outputs([output], [recording])
    with _writing("align", frontend, book, output, source, keep) as (book, folder, write):
        opened = audiofile.open_audio(recording)
        report = align_file(frontend, opened.path, book, folder / "times.json", progress=progress)
        clips = list(_clips(report, opened.path))
        is_core_type = (opened.codec, opened.path.suffix.lower()) in _CORE_AUDIO
        write(clips if is_core_type else _encoded(clips, report, folder, None))
    return report


@contextmanager
def _writing(
    job: str,
    frontend: Frontend,
    text: Text,
    output: StrPath,
    source: StrPath | None,
    keep: Iterable[str],
) -> Iterator[tuple[Book, Path, Callable[[Sequence[Clip]], None]]]:
    """Yield the book, a temporary folder, and the function that writes the output."""
    if not isinstance(text, str | Book):
        raise ProsodyError(f"cannot write {output} from a plan; give the book or the text")
    book = books.from_markdown(text, "the text") if isinstance(text, str) else text
    if not book.chapters:
        raise ProsodyError("the text is empty: it has no words to speak")
    check_outputs([output], [source])
    registry = pipeline_of(frontend).stages.registry
    with together(job, output), ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="prosodyfe-")))
        writer, file = registry.prepare("reader", "epub")(), None
        if source is not None and is_file(source):
            opened = stack.enter_context(open_book(source, keep=keep))
            name = books.find_reader(opened, registry)
            if name and isinstance(reader := registry.prepare("reader", name)(), OverlayWriter):
                writer, file = reader, opened
        if file is None:
            book = replace(book, lang=book.lang or frontend.language.code)

        def write(clips: Sequence[Clip]) -> None:
            with atomic_path(output) as staged, staged.open("wb") as stream:
                writer.write_overlays(book, file, clips, stream)

        write(())  # A book that cannot be written back is refused before hours of work.
        yield book, folder, write


def _clips(report: Report, audio: Path) -> Iterator[Clip]:
    """Each sentence, heard or not, with the pause after it."""
    held, at = None, 0
    for record in report.records:
        start_s, end_s = at / report.rate_hz, (at := at + record.length) / report.rate_hz
        if record.reason == PAUSE and held and held.words and held.end_s == start_s:
            held = replace(held, end_s=end_s)
        elif record.text:
            yield from filter(None, [held])
            words = record.sentence.words if record.sentence else ()
            starts = zip(words, record.rendered[0][::2], strict=True)
            times = tuple((word.offset, start_s + word_s) for word, word_s in starts)
            held = Clip(record.text, audio, start_s, end_s if words else start_s, times)
    yield from filter(None, [held])


def _encoded(
    clips: Sequence[Clip], report: Report, folder: Path, bit_rate_kbps: int | None
) -> list[Clip]:
    """The clips in MP3 files, one for each chapter or half hour."""
    sentences = (record.sentence for record in report.records if record.text)
    firsts = [0]
    for index, (clip, sentence) in enumerate(zip(clips, sentences, strict=True)):
        elapsed_s = clip.start_s - clips[firsts[-1]].start_s
        if sentence and elapsed_s > (0 if sentence.opens == "chapter" else MAX_PART_S):
            firsts.append(index)
    source = audiofile.open_audio(clips[0].audio)
    samples, rate_hz, channels = LazyAudio(source), source.rate_hz, source.channels
    bit_rate = 1000 * (bit_rate_kbps or BIT_RATE_KBPS * channels)
    moved = []
    for first, stop in pairwise([*firsts, len(clips)]):
        path, part = folder / f"{first}.mp3", clips[first:stop]
        origin_s = part[0].start_s
        start, end = round(origin_s * rate_hz), round(part[-1].end_s * rate_hz)
        with audiofile.audio_writer(
            path, rate_hz, channels, peak=samples.peak, bit_rate=bit_rate
        ) as write:
            for at in range(start, end, _BLOCK):
                write(samples[at : min(at + _BLOCK, end)])
        for clip in part:
            words = tuple((offset, time_s - origin_s) for offset, time_s in clip.words)
            moved.append(
                Clip(clip.text, path, clip.start_s - origin_s, clip.end_s - origin_s, words)
            )
    return moved
