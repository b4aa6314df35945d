"""`say --like`: is the voice's most prominent word the one that the reader emphasised?

    python -m benchmarks.like [--split tune] [--count N]

EmphAssess's readings, said again by Piper, and judged by `benchmarks.judge`. The thresholds were
chosen on the first two of its four voices.
"""

import argparse
import random

import numpy as np

from benchmarks import cases, data, judge
from prosodyfe import Frontend, MismatchError, plan_like, read_audio


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("--split", choices=["tune", "test"], default="test")
    parser.add_argument("--count", type=int, default=214)
    args = parser.parse_args()
    rows = cases.emphassess()
    voices = sorted({row["voice"] for row in rows})[2 * (args.split == "test") :][:2]
    rows = random.Random(0).sample([row for row in rows if row["voice"] in voices], args.count)
    frontend, found = Frontend(), []
    for row in rows:
        audio, tokens = read_audio(data(f"en/emphassess/{row['id']}.opus")), row["src_sentence"]
        index = sum(token[0].isalnum() for token in tokens[: row["gold_emphasis"][0]])
        try:
            plan = plan_like(audio.samples, audio.rate_hz, cases.written(tokens), frontend=frontend)
        except MismatchError:
            found.append((False, False, False))
            continue
        speech = frontend.say(plan)
        heard = judge.prominence(speech.audio, speech.timing.words_s).argmax()
        own = frontend.align(audio.samples, audio.rate_hz, plan)
        reader = judge.prominence(audio, own.timing.words_s).argmax()
        found.append((plan.words[index].focus > 0, heard == index, reader == index))
    planned, voiced, original = np.mean(found, axis=0)
    print(f"{len(found)} readings: planned {planned:.1%}; first in the voice {voiced:.1%}")
    print(f"first in the reading itself {original:.1%}")


if __name__ == "__main__":
    main()
