import argparse
import json

from prosodyfe.cli import common, like
from prosodyfe.core.plan import Plan
from prosodyfe.core.sentence import Word, display_width
from prosodyfe.files import together, write_text
from prosodyfe.files.paths import check_outputs
from prosodyfe.tasks import export, proofing


def configure(parser: argparse.ArgumentParser) -> None:
    common.add_text(parser)
    parser.add_argument(
        "--format",
        choices=["table", "json", "marks", "lexicon", "ssml", "pitchtier", "arrays"],
        help="marks: the text with its stresses; lexicon: its unknown words, to fill in; arrays: "
        "each syllable's F0, duration and energy (default: by OUT, or table)",
    )
    parser.add_argument("-o", "--output", default="-", metavar="OUT", help="default: stdout")
    parser.add_argument(
        "--median-hz", type=float, default=180, help="the voice's F0, for pitchtier and arrays"
    )
    like.configure(parser)
    common.add_frontend(parser)


def run(args: argparse.Namespace) -> None:
    check_outputs([args.output], [args.text_file, args.like, args.lexicon])
    with together("plan", args.output):
        _write_plan(args)


def _write_plan(args: argparse.Namespace) -> None:
    text, frontend = common.text_or_plan(args), common.frontend(args)
    form = args.format or args.output.rpartition(".")[2].lower()
    if form == "lexicon":
        entries = dict.fromkeys(proofing.unknown_words(frontend, text), "")
        write_text(args.output, json.dumps(entries, indent=1, ensure_ascii=False) + "\n")
        return
    plan = frontend.plan(like.planned(args, frontend, text), args.context)
    if form in ("marks", "md"):
        write_text(args.output, proofing.to_marks(frontend, plan))
    elif form == "pitchtier":
        from prosodyfe.timingfile import write_pitch_tier

        found = export.targets(frontend, plan, median_hz=args.median_hz)
        write_pitch_tier(args.output, found.times_s, found.curve_hz, found.times_s[-1])
    elif form == "arrays":
        found = export.targets(frontend, plan, median_hz=args.median_hz)
        write_text(args.output, json.dumps(found.to_dict(), ensure_ascii=False) + "\n")
    else:
        writers = {"json": Plan.to_json, "ssml": export.to_ssml, "xml": export.to_ssml}
        write_text(args.output, writers.get(form, table)(plan))


def table(plan: Plan) -> str:
    lines = []
    for sentence in plan.sentences:
        rows = [("word", "syllables", "accent", "focus", "why")]
        rows += [
            (w.text, _syllables(w), f"{w.prominence:.2f}", f"{w.focus:.2f}", w.reason)
            for w in sentence.words
        ]
        widths = [max(map(display_width, column)) for column in zip(*rows, strict=True)]
        lines.append(f"{sentence.text}  [{sentence.type.replace('_', ' ')}]")
        for row in rows:
            cells = (
                cell + " " * (width - display_width(cell))
                for cell, width in zip(row, widths, strict=True)
            )
            lines.append("  " + "  ".join(cells).rstrip())
        lines.append("")
    return "\n".join(lines)


def _syllables(word: Word) -> str:
    texts = []
    for syllable in word.syllables:
        marked = len(word.syllables) > 1 and syllable.stress == 1 and not syllable.tone
        texts.append(f"'{syllable.text}" if marked else syllable.text)
    return ".".join(texts)
