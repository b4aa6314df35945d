"""Forced alignment with pocketsphinx's English acoustic model."""

from collections.abc import Sequence

import numpy as np
import pocketsphinx

from prosodyfe import Audio, MismatchError, Timing, Word


class SphinxAligner:
    def align(self, audio: Audio, words: Sequence[Word]) -> Timing:
        samples = audio.mono(16000)
        if not samples.any():
            raise MismatchError("the audio is silent")
        pcm = (samples * 20000 / np.abs(samples).max()).astype(np.int16).tobytes()
        decoder = pocketsphinx.Decoder(
            lm=None, dict=None, loglevel="FATAL", bestpath=False, beam=0.0, wbeam=0.0, pbeam=0.0
        )
        for i, word in enumerate(words):
            decoder.add_word(f"w{i}", " ".join(p for s in word.syllables for p in s.phones), False)
        decoder.set_align_text(" ".join(f"w{i}" for i in range(len(words))))
        decoder.start_utt()
        decoder.process_raw(pcm, full_utt=True)
        decoder.end_utt()
        found = [(s.start_frame, s.end_frame + 1) for s in decoder.seg() or () if s.word[0] == "w"]
        if len(found) != len(words):
            raise MismatchError("the audio does not say the text")
        return Timing.from_words(words, np.minimum(np.array(found) / 100, audio.duration_s))
