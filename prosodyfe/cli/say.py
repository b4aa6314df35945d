import argparse

from prosodyfe.chapter.paths import check_outputs
from prosodyfe.cli import common
from prosodyfe.reading import say_file


def configure(parser: argparse.ArgumentParser) -> None:
    common.add_text(parser)
    parser.add_argument("-o", "--output", required=True, metavar="OUT", help="audio (- for stdout)")
    parser.add_argument("--timings-out", metavar="FILE", help=".TextGrid, .json, .srt or .vtt")
    parser.add_argument("--plot", metavar="FILE", help="draw the F0 before and after")
    parser.add_argument("-q", "--quiet", action="store_true", help="show no progress")
    common.add_frontend(parser)


def run(args: argparse.Namespace) -> None:
    check_outputs([args.output, args.timings_out, args.plot], [args.text_file, args.plan])
    text = common.text_or_plan(args)
    say_file(
        common.frontend(args),
        text,
        args.output,
        context=args.context,
        timings_out=args.timings_out,
        plot=args.plot,
        progress=not args.quiet,
    )
