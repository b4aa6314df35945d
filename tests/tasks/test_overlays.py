import io
import posixpath
import shutil
import subprocess
import zipfile
from itertools import pairwise

import pytest
import soundfile
from epubs import epub, page, shown
from lxml import etree

from prosodyfe import (
    Frontend,
    ProsodyError,
    align_epub,
    read_book,
    say_epub,
    testing,
    write_audio,
)

BODIES = [
    '<h1 id="mo-1">I</h1><p class="a">“We <em>left</em>,” said Mr. Lee.<a class="fnanchor" '
    'href="#n">1</a> Yes. '
    '<i>Yes. It rained</i> all <span class="pagenum">9</span>day.<!-- c --></p>'
    '<div class="footnote" id="n"><p>A note.</p></div>',
    '<h1><img alt="Two" src="a.png"/></h1><div class="stanza"><p>We left</p><p>The hill.</p></div>'
    "<table><tr><td>Al</td><td>Bo</td></tr></table>",
]
TOC = [("I", "1.xhtml"), ("Two", "2.xhtml")]


def seconds(clock):
    hours, minutes, rest = map(float, clock.split(":"))
    return 3600 * hours + 60 * minutes + rest


def overlays(path):
    """Each par's text, audio file and times, in the order of the spine."""
    archive = zipfile.ZipFile(path)
    (name,) = [name for name in archive.namelist() if name.endswith(".opf")]

    def follow(base, href):
        return posixpath.normpath(posixpath.join(posixpath.dirname(base), href))

    package = etree.fromstring(archive.read(name))
    items = {item.get("id"): item for item in package.iter("{*}item")}
    found = []
    for reference in package.iter("{*}itemref"):
        if overlay := items[reference.get("idref")].get("media-overlay"):
            smil = follow(name, items[overlay].get("href"))
            for text, audio in etree.fromstring(archive.read(smil)).iter("{*}par"):
                document, fragment = follow(smil, text.get("src")).split("#")
                (span,) = etree.fromstring(archive.read(document)).xpath(f"//*[@id='{fragment}']")
                times_s = seconds(audio.get("clipBegin")), seconds(audio.get("clipEnd"))
                found.append(("".join(span.itertext()), follow(smil, audio.get("src")), *times_s))
    return found


def without_spans(content):
    body = etree.fromstring(content).find("{*}body")
    for span in body.xpath("//*[local-name()='span'][starts-with(@id, 'mo-')]"):
        span.tag = "added"
    etree.strip_tags(body, "added")
    return etree.tostring(body)


def test_each_sentence_gets_its_audio_and_the_markup_is_kept(humming, tmp_path):
    source, output = epub(tmp_path / "in.epub", BODIES, TOC), tmp_path / "out.epub"
    report = say_epub(humming, read_book(source), output, source=source)
    pars = overlays(output)
    assert [par[0] for par in pars] == [
        *("I", "“We left,” said Mr. Lee.", "Yes.", "Yes.", "It rained", "all 9day."),
        *("We left", "The hill.", "Al", "Bo"),
    ]
    before, after = zipfile.ZipFile(source), zipfile.ZipFile(output)
    for name in ("OPS/1.xhtml", "OPS/2.xhtml"):
        assert without_spans(after.read(name)) == without_spans(before.read(name))
    # The pars play the whole of each chapter's file, and change where the sentences do.
    for audio in ("OPS/overlays/audio-1.mp3", "OPS/overlays/audio-2.mp3"):
        times_s = [par[2:] for par in pars if par[1] == audio]
        assert times_s[0][0] == 0 and all(a[1] == b[0] for a, b in pairwise(times_s))
        length_s = soundfile.info(io.BytesIO(after.read(audio))).duration
        assert times_s[-1][1] == pytest.approx(length_s, abs=0.06)
    starts_s = [passage.start_s for passage in report.passages[:5]]
    assert [par[2] for par in pars[:5]] == pytest.approx(starts_s, abs=0.002)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["in.epub", "out.epub"]


def test_one_chapter_of_a_book_that_has_overlays_already(humming, tmp_path):
    source, once, twice = (
        epub(tmp_path / "in.epub", BODIES, TOC),
        tmp_path / "1.epub",
        tmp_path / "2.epub",
    )
    say_epub(humming, read_book(source), once, source=source)
    say_epub(humming, read_book(once, "2"), twice, source=once)
    assert [par[0] for par in overlays(twice)] == ["We left", "The hill.", "Al", "Bo"]
    assert sum(name.endswith((".mp3", ".smil")) for name in zipfile.ZipFile(twice).namelist()) == 2
    assert shown(*read_book(twice, "all").chapters) == shown(*read_book(source, "all").chapters)


def test_refusals_come_before_any_speech(tmp_path):
    silent = Frontend(engine=lambda text: pytest.fail("it spoke"), focus="marks")
    source = epub(tmp_path / "in.epub", ["<html><body><p a:b='c'>Go.<br></body></html>"])
    book = read_book(source)
    for output, options, cause in [
        (source, {}, "also uses it"),
        (tmp_path / "out.epub", {}, "too damaged to write back"),
        (tmp_path / "out.epub", {"master": "acx"}, "takes no master"),
    ]:
        with pytest.raises(ProsodyError, match=cause):
            say_epub(silent, book, output, source=source, **options)
    with pytest.raises(ProsodyError, match="SSML"):
        say_epub(silent, "<speak>Go.</speak>", tmp_path / "out.epub")
    assert list(tmp_path.iterdir()) == [source]


def test_a_recording_is_aligned_and_an_mp3_goes_in_unchanged(tmp_path):
    recording, mp3 = testing.recording(), tmp_path / "reading.mp3"
    write_audio(mp3, recording.audio)
    source = epub(tmp_path / "in.epub", [f"<p>{recording.sentence.text}</p>"])
    align_epub(
        Frontend(focus="marks"), mp3, read_book(source), tmp_path / "out.epub", source=source
    )
    ((text, audio, start_s, end_s),) = overlays(tmp_path / "out.epub")
    words_s = recording.timing.words_s
    assert text == recording.sentence.text and start_s <= words_s[0, 0] < words_s[-1, 1] <= end_s
    assert zipfile.ZipFile(tmp_path / "out.epub").read(audio) == mp3.read_bytes()


@pytest.mark.parametrize("kind", ["epub 2", "markdown"])
def test_epubcheck_accepts_an_upgraded_book_and_a_new_one(humming, tmp_path, kind):
    output = tmp_path / "out.epub"
    if kind == "markdown":
        say_epub(humming, "# One\n\nWe *left* & <3.\n\n* * *\n\nYes.\n\n# Two\n\nNo.", output)
        wanted = ["One", "We left & <3.", "Yes.", "Two", "No."]
    else:
        head = '<meta http-equiv="Content-Type" content="application/xhtml+xml; charset=utf-8"/>'
        old = (
            '<h2><a name="a"/>One</h2><dl><dt/></dl>'
            '<table summary="" cellpadding="2" width="50%"><tr>'
            '<td align="left" valign="top"><big>Al</big>&nbsp;&eacute;</td></tr></table>'
        )
        soup = "<html><head><title></title></head><body><center>We left.<br>Yes.</center></html>"
        toc = [("Book", "1.xhtml", [("One", "1.xhtml#a"), ("Two", "2.xhtml")])]
        source = epub(tmp_path / "in.epub", [page(old, head, 2), soup], toc, version=2)
        say_epub(humming, read_book(source), output, source=source)
        wanted = ["One", "Al\xa0é", "We left.", "Yes."]
        assert read_book(output).authors == ("Ann Lee",)
    assert [par[0] for par in overlays(output)] == wanted
    if program := shutil.which("epubcheck"):
        is_jar = zipfile.is_zipfile(program)  # As Debian's is.
        java = ["java", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-jar"] * is_jar
        result = subprocess.run([*java, program, "--failonwarnings", output], capture_output=True)
        assert result.returncode == 0, result.stderr.decode()
