import argparse
import sys

from prosodyfe.cli import common
from prosodyfe.files.paths import check_outputs
from prosodyfe.tasks.longform import align_file
from prosodyfe.tasks.overlays import align_epub, is_epub


def configure(parser: argparse.ArgumentParser) -> None:
    common.add_recording(parser)
    parser.add_argument(
        "-o",
        "--output",
        default="-",
        metavar="OUT",
        help=".TextGrid, .json, .srt, .vtt or .epub (default: JSON to stdout)",
    )
    parser.add_argument("-q", "--quiet", action="store_true", help="show no progress")
    common.add_frontend(parser, controls=False)


def run(args: argparse.Namespace) -> None:
    check_outputs([args.output], [args.text_file, args.plan])
    text = common.text_or_plan(args)
    job = common.frontend(args), args.input, text, args.output
    if is_epub(args.output):
        report = align_epub(*job, source=args.text_file, keep=args.keep, progress=not args.quiet)
        unread = sum(bool(record.text and not record.sentence) for record in report.records)
        if unread and not args.quiet:
            print(f"{unread} sentences were not heard, and have no audio", file=sys.stderr)
    else:
        align_file(*job, progress=not args.quiet)
