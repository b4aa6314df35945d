import argparse
import json
from dataclasses import asdict

from prosodyfe.audiofile.lazy import lazy_audio
from prosodyfe.cli import common
from prosodyfe.files import write_text
from prosodyfe.frontend import pipeline_of
from prosodyfe.tasks.detect import Heard, stresses


def configure(parser: argparse.ArgumentParser) -> None:
    common.add_recording(parser)
    parser.add_argument("--format", choices=("table", "json"), default="table")
    parser.add_argument("-q", "--quiet", action="store_true", help="show no progress")
    common.add_frontend(parser, controls=False)


def run(args: argparse.Namespace) -> None:
    text, pipeline = common.text_or_plan(args), pipeline_of(common.frontend(args))
    segments = pipeline.segments(lazy_audio(args.input), text, progress=not args.quiet)
    found = stresses(pipeline, segments)
    if args.format == "json":
        rows = [
            asdict(heard) | {"stressed": heard.words.index(heard.stressed), "clear": heard.clear}
            for heard in found
        ]
        write_text("-", json.dumps(rows, indent=1, ensure_ascii=False) + "\n")
    else:
        write_text("-", "\n\n".join(map(_table, found)) + "\n")


def _table(heard: Heard) -> str:
    verdict = "clear" if heard.clear else "not clear; it may be read plainly"
    lines = [heard.text, f"stressed: {heard.stressed.text} ({verdict})", "start_s  stress  word"]
    lines += [f"{word.start_s:7.2f}  {word.probability:6.2f}  {word.text}" for word in heard.words]
    return "\n".join(lines)
