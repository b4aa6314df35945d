import argparse

from prosodyfe.chapter import redo_file
from prosodyfe.errors import ProsodyError
from prosodyfe.files import read_text


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("finished", metavar="AUDIO", help="a lossless result of apply")
    parser.add_argument(
        "text", nargs="?", metavar="TEXT", help="the sentence, with its new *marks*"
    )
    parser.add_argument("--text-file", metavar="FILE", help="read TEXT from a file (- for stdin)")
    parser.add_argument("--encoding", help="the text file's encoding, if it is misread")
    parser.add_argument(
        "--sentence", type=int, metavar="N", help="its number in the report, if its words won't do"
    )
    parser.add_argument("-o", "--output", metavar="OUT", help="write a copy (default: in place)")
    parser.add_argument("--report", metavar="FILE", help="apply's (default: AUDIO.report.json)")
    parser.add_argument("--source", metavar="FILE", help="the original recording, if it has moved")


def run(args: argparse.Namespace) -> None:
    if (args.text is None) == (args.text_file is None):
        raise ProsodyError("give one of TEXT and --text-file")
    redo_file(
        args.finished,
        read_text(args.text_file, args.encoding) if args.text is None else args.text,
        number=args.sentence,
        output=args.output,
        report=args.report,
        source=args.source,
    )
