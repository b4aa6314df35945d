"""Does a yes/no question end in a rise, and is a rise that is already there left alone?

The end of the pitch is Praat's, over the last 60 ms of voicing, against the lowest point of the
500 ms before. People's statements are given a question mark, so their readings have no rise.
"""

from dataclasses import replace

import numpy as np
import parselmouth

import prosodyfe
from benchmarks import cases
from prosodyfe.frontend import pipeline_of


def rise_st(audio: prosodyfe.Audio) -> float:
    sound = parselmouth.Sound(audio.mono(), audio.rate_hz)
    f0_hz = sound.to_pitch(0.005, 60, 600).selected_array["frequency"]
    middle_hz = np.median(f0_hz[f0_hz > 0])
    f0_hz = sound.to_pitch(0.005, middle_hz / 1.8, middle_hz * 2.6).selected_array["frequency"]
    pitch_st = 12 * np.log2(f0_hz[f0_hz > 0])
    return float(np.median(pitch_st[-12:]) - np.percentile(pitch_st[-112:-12], 10))


def main() -> None:
    frontend, rows = prosodyfe.Frontend(focus="marks"), []
    for _, _, utterance in cases.utterances("test"):
        sentence = frontend.plan(utterance.sentence.text.rstrip('.?!,;:"') + "?").sentences[0]
        sentence = replace(sentence, type="yes_no_question")
        asked = replace(utterance, sentence=sentence)
        speech = pipeline_of(frontend).realise(asked, prosodyfe.Context(), recorded=False)
        rows.append((rise_st(utterance.audio), rise_st(speech.audio)))
    before, after = np.transpose(rows)
    for name, chosen in (("under 2 st", before < 2), ("over 4 st", before > 4)):
        print(
            f"| own rise {name} | {chosen.sum()} | {np.median(before[chosen]):+.1f} | "
            f"{np.median(after[chosen]):+.1f} | {np.mean(after[chosen] >= 2):.0%} rise 2 st |"
        )


if __name__ == "__main__":
    main()
