import argparse

from prosodyfe.cli import common
from prosodyfe.files.paths import check_outputs
from prosodyfe.tasks.longform import align_file


def configure(parser: argparse.ArgumentParser) -> None:
    common.add_recording(parser)
    parser.add_argument(
        "-o",
        "--output",
        default="-",
        metavar="OUT",
        help=".TextGrid, .json, .srt or .vtt (default: JSON to stdout)",
    )
    parser.add_argument("-q", "--quiet", action="store_true", help="show no progress")
    common.add_frontend(parser, controls=False)


def run(args: argparse.Namespace) -> None:
    check_outputs([args.output], [args.text_file, args.plan])
    text = common.text_or_plan(args)
    align_file(common.frontend(args), args.input, text, args.output, progress=not args.quiet)
