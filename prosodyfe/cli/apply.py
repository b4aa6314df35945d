import argparse
import sys

from prosodyfe.cli import common
from prosodyfe.files import is_file
from prosodyfe.files.paths import check_outputs, report_path
from prosodyfe.pipeline.long_alignment import MAX_UTTERANCE_S
from prosodyfe.tasks.longform import apply_file


def configure(parser: argparse.ArgumentParser) -> None:
    common.add_recording(parser, context=True)
    common.add_outputs(parser)
    parser.add_argument(
        "--timings", metavar="FILE", help="a TextGrid or Whisper JSON, in place of the aligner"
    )
    parser.add_argument(
        "--report",
        metavar="FILE",
        help=f"list the changes as JSON (default past {MAX_UTTERANCE_S:.0f} s: OUT.report.json)",
    )
    parser.add_argument("-q", "--quiet", action="store_true", help="show no progress or summary")
    common.add_frontend(parser)


def run(args: argparse.Namespace) -> None:
    listed = args.report or (report_path(args.output) if is_file(args.output) else None)
    check_outputs([args.output, args.timings_out, args.plot, listed], [args.text_file, args.plan])
    text = common.text_or_plan(args)
    report = apply_file(
        common.frontend(args),
        args.input,
        text,
        args.output,
        context=args.context,
        timings=args.timings,
        timings_out=args.timings_out,
        report=args.report or True,
        plot=args.plot,
        progress=not args.quiet,
    )
    if not args.quiet and report.source_s > MAX_UTTERANCE_S:
        print(report.summary + (f"; see {listed}" if listed else ""), file=sys.stderr)
