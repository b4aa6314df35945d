import argparse
import json
from dataclasses import asdict

from prosodyfe.audiofile import read_audio
from prosodyfe.cli import common
from prosodyfe.tonecheck import HeardTone, hear_tones


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("input", metavar="IN", help="a recording")
    common.add_text(parser, context=False)
    parser.add_argument("--json", action="store_true", help="write JSON, not a table")
    common.add_frontend(parser, controls=False)


def run(args: argparse.Namespace) -> None:
    text = common.text_or_plan(args) if common.has_text(args) else None
    audio = read_audio(args.input)
    rows = hear_tones(common.frontend(args), audio.samples, audio.rate_hz, text)
    if args.json:
        found = [asdict(row) | {"differs": row.differs} for row in rows]
        print(json.dumps(found, ensure_ascii=False, indent=1))
        return
    print(f"  start     end  syllable  heard  confidence{'  text  word' * (text is not None)}")
    for row in rows:
        print(_line(row))
    if text is not None:
        print(f"{sum(row.differs for row in rows)} of {len(rows)} syllables differ from the text")


def _line(row: HeardTone) -> str:
    if row.heard is None:
        line = f"{'-':>7} {'-':>7}  {row.syllable:8}  {'-':>5}  {'-':>10}"
    else:
        line = f"{row.start_s:7.2f} {row.end_s:7.2f}  {row.syllable:8}  {row.heard:5}"
        line += f"  {row.confidence:10.2f}"
    if row.expected is None:
        return line
    flag = "  <- not spoken" if row.heard is None else "  <- differs" * row.differs
    return f"{line}  {row.expected:4}  {row.word}{flag}"
