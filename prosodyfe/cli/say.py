import argparse
import os
import sys
from collections.abc import Callable
from functools import partial

from prosodyfe._util.parallel import cores
from prosodyfe.cli import common, like
from prosodyfe.core.book import Book
from prosodyfe.files.paths import check_outputs, report_path
from prosodyfe.frontend import pipeline_of
from prosodyfe.pipeline.runner import LONG_CHARACTERS, characters
from prosodyfe.tasks.longform import Report, say_file
from prosodyfe.tasks.longform.narrator import thread_count
from prosodyfe.tasks.overlays import is_epub, say_epub


def configure(parser: argparse.ArgumentParser) -> None:
    common.add_text(parser)
    common.add_outputs(parser)
    parser.add_argument(
        "--report",
        metavar="FILE",
        help=f"for redo (default past {LONG_CHARACTERS} characters: OUT.report.json)",
    )
    parser.add_argument("-q", "--quiet", action="store_true", help="show no progress or summary")
    add = parser.add_argument_group("publishing (OUT may be FOLDER/ or BOOK.epub)").add_argument
    add("--format", help="of a folder's files (default: mp3)")
    add("--master", choices=["acx"], help="meet audiobook retailers' limits")
    add("--sample-rate", type=int, metavar="HZ", help="(default: the voice's own)")
    add("--bit-rate", type=_kbps, metavar="KBPS", help="(default for MP3 and AAC: 64)")
    add("--title", help="(default: the book's own)")
    add("--author", help="(default: the book's own)")
    add("--narrator", help="a name for the tags")
    add("--cover", metavar="FILE", help="JPEG or PNG (default: the book's own)")
    add(
        "--pause",
        type=_pause,
        action="append",
        metavar="KIND=SECONDS",
        help="before a clause, sentence, paragraph, scene, heading or chapter, or after_heading",
    )
    add("--work", metavar="FOLDER", help="keep every sentence here, for any later output")
    add("--fresh", action="store_true", help="take no sentence from the existing output")
    add("-j", "--jobs", type=int, metavar="N", help="threads (default: one a core, up to 4)")
    like.configure(parser)
    common.add_frontend(parser)


def _kbps(given: str) -> int:
    try:
        return int(given.lower().removesuffix("k"))
    except ValueError:
        raise argparse.ArgumentTypeError("write kilobits a second, such as 64") from None


def _pause(given: str) -> tuple[str, float]:
    kind, _, length = given.partition("=")
    try:
        return kind.replace("-", "_"), float(length.removesuffix("s"))
    except ValueError:
        raise argparse.ArgumentTypeError("write KIND=SECONDS, such as paragraph=1.2") from None


def run(args: argparse.Namespace) -> None:
    report = args.report or report_path(args.output)
    check_outputs(
        [args.output, args.timings_out, args.plot, report], [args.text_file, args.plan, args.like]
    )
    text = common.text_or_plan(args)
    frontend, long = common.frontend(args), characters(text) > LONG_CHARACTERS
    if long:  # A sentence on each core is quicker than all the cores on one sentence.
        share = cores() // max(thread_count(pipeline_of(frontend), args.jobs), 1)
        os.environ.setdefault("OMP_NUM_THREADS", str(max(share, 1)))
    say: Callable[..., Report] = say_file
    if is_epub(args.output):
        say = partial(say_epub, source=args.text_file, keep=args.keep)
    tags = {"title": args.title, "author": args.author, "cover": args.cover}
    if args.like and isinstance(text, Book) and not is_epub(args.output):  # A plan has none.
        own = {"title": text.title, "author": ", ".join(text.authors), "cover": text.cover}
        tags = {name: own[name] if given is None else given for name, given in tags.items()}
    result = say(
        frontend,
        like.planned(args, frontend, text),
        args.output,
        context=args.context,
        timings_out=args.timings_out,
        report=args.report or True,
        plot=args.plot,
        audio_format=args.format,
        master=args.master,
        rate_hz=args.sample_rate,
        bit_rate_kbps=args.bit_rate,
        narrator=args.narrator,
        work=args.work,
        fresh=args.fresh,
        jobs=args.jobs,
        progress=not args.quiet,
        **tags,
    )
    if not args.quiet and long:
        summary = result.summary
        if len(result.redone) < len(result.records):
            summary += f"; {len(result.redone)} spoken now, and the rest kept from earlier"
        print(summary, file=sys.stderr)
