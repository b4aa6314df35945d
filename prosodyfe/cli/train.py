import argparse
import sys

from prosodyfe.cli import common
from prosodyfe.files import together
from prosodyfe.files.model import check_suffix
from prosodyfe.files.paths import check_outputs
from prosodyfe.training import KINDS, train


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("kind", choices=KINDS, metavar="KIND", help=", ".join(KINDS))
    parser.add_argument(
        "data",
        nargs="+",
        metavar="DATA",
        help="for focus, word-label files or text with *marks*; for the others, corpus folders, "
        "manifests, or recordings with a .txt beside them",
    )
    parser.add_argument("-o", "--output", required=True, metavar="MODEL", help=".npz or .json")
    parser.add_argument("--trained-on", metavar="NOTE", help="a note of the data, kept in MODEL")
    parser.add_argument("--plot", metavar="FILE", help="draw a generator's fit")
    common.add_frontend(parser, controls=False)


def run(args: argparse.Namespace) -> None:
    # Found out now, and not after an hour's alignment.
    check_suffix(args.output)
    check_outputs([args.output, args.plot], args.data)
    with together("train", args.output, args.plot):
        model = train(
            args.kind,
            args.data,
            frontend=common.frontend(args),
            trained_on=args.trained_on,
            plot=args.plot,
            progress=True,
        )
        model.save(args.output)
    if isinstance(fit := model.data.get("fit"), dict) and "summary" in fit:
        print(fit["summary"], file=sys.stderr)
    print(
        f"trained on {model.trained_on}; use it with --{args.kind} {args.output}", file=sys.stderr
    )
