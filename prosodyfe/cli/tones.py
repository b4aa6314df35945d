import argparse
import json
from dataclasses import asdict

from prosodyfe.audiofile.lazy import lazy_audio
from prosodyfe.cli import common
from prosodyfe.files import write_text
from prosodyfe.tasks.tones import HeardTone, tones_in


def configure(parser: argparse.ArgumentParser) -> None:
    common.add_recording(parser)
    parser.add_argument("--format", choices=("table", "json"), default="table")
    parser.add_argument("-q", "--quiet", action="store_true", help="show no progress")
    common.add_frontend(parser, controls=False)


def run(args: argparse.Namespace) -> None:
    text = common.text_or_plan(args) if common.has_text(args) else None
    rows = tones_in(common.frontend(args), lazy_audio(args.input), text, progress=not args.quiet)
    if args.format == "json":
        found = [asdict(row) | {"differs": row.differs} for row in rows]
        lines = [json.dumps(found, ensure_ascii=False, indent=1)]
    else:
        lines = ["  start     end  syllable  heard  confidence", *map(_line, rows)]
        if text is not None:
            lines[0] += "  text  word"
            differing = sum(row.differs for row in rows)
            lines.append(f"{differing} of {len(rows)} syllables differ from the text")
    write_text("-", "\n".join(lines) + "\n")


def _line(row: HeardTone) -> str:
    if row.heard is None:
        line = f"{'-':>7} {'-':>7}  {row.syllable:8}  {'-':>5}  {'-':>10}"
    else:
        line = f"{row.start_s:7.2f} {row.end_s:7.2f}  {row.syllable:8}  {row.heard:5}"
        line += f"  {row.confidence:10.2f}"
    if row.expected is None:
        return line
    line += f"  {row.expected:4}  {row.word}"
    if row.heard is None:
        return f"{line}  <- not spoken"
    return f"{line}  <- differs" if row.differs else line
