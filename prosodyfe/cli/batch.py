import argparse
import sys

from prosodyfe.batch import apply_corpus
from prosodyfe.cli import common


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "corpus", metavar="CORPUS", help="a folder of audio and text files, or an id|text manifest"
    )
    parser.add_argument("-o", "--output", required=True, metavar="FOLDER", help="for the results")
    parser.add_argument("--format", default="wav", help="of the audio (default: wav)")
    parser.add_argument("--timings-out", metavar="FORMAT", help="TextGrid, json, srt or vtt")
    parser.add_argument("--encoding", help="of the corpus's text, if it is misread")
    parser.add_argument(
        "-j", "--jobs", type=int, metavar="N", help="processes (default: one a core)"
    )
    parser.add_argument("--scheduler", metavar="ADDRESS", help="run on this Dask cluster instead")
    parser.add_argument(
        "-q", "--quiet", action="store_true", help="show only failures and warnings"
    )
    common.add_frontend(parser)


def run(args: argparse.Namespace) -> int:
    summary = apply_corpus(
        common.frontend(args),
        args.corpus,
        args.output,
        audio_format=args.format,
        timings_format=args.timings_out,
        encoding=args.encoding,
        jobs=args.jobs,
        scheduler=args.scheduler,
        progress=not args.quiet,
    )
    for failure in summary.failures:
        print("prosodyfe:", failure, file=sys.stderr)
    if summary.stale:
        stale = f"{', '.join(summary.stale):.400}"
        print(f"prosodyfe: these keep a stale result from an earlier run: {stale}", file=sys.stderr)
    if not args.quiet:
        counts = map(len, (summary.made, summary.kept, summary.failures))
        edited = f", {len(summary.edited)} edited and kept" if summary.edited else ""
        print("{} made, {} up to date, {} failed".format(*counts) + edited, file=sys.stderr)
    return 1 if summary.failures else 0
