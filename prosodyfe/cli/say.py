import argparse

from prosodyfe.cli import common
from prosodyfe.files.paths import check_outputs
from prosodyfe.tasks.longform import say_file


def configure(parser: argparse.ArgumentParser) -> None:
    common.add_text(parser)
    common.add_outputs(parser)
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
