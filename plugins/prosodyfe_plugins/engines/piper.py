"""Piper, timed by its own phoneme durations."""

import json
import re
import zlib
from pathlib import Path
from typing import Any

import numpy as np

from prosodyfe import Audio, Language, ProsodyError, Sentence, Timing, require
from prosodyfe_plugins.engines.common import check_range, default_voice, text_for
from prosodyfe_plugins.engines.phonemes import match_phonemes
from prosodyfe_plugins.engines.piper_model import NOISE_LENGTH, VitsModel, cache_folder

REPOSITORY = "rhasspy/piper-voices"


class Piper:
    """`voice` is a name such as en_US-john-medium, or the path of a voice's .onnx file.

    The three scales are Piper's own; left out, each is the voice's default. Another `seed` gives
    another reading of the same text.
    """

    def __init__(
        self,
        language: Language,
        voice: str | None = None,
        speaker: int | None = None,
        length_scale: float | None = None,
        noise_scale: float | None = None,
        noise_w_scale: float | None = None,
        seed: int = 0,
    ) -> None:
        piper = require("piper", extra="piper")
        voice = voice or default_voice(language, "piper")
        model, settings = voice_files(voice)
        try:
            config, self.network = _load(piper, model, settings)
        except ProsodyError:
            raise
        except Exception as error:  # The errors of JSON, protobuf and the runtime share no root.
            if _local_file(voice):
                raise ProsodyError(f"cannot load the Piper voice {model}: {error!r}") from error
            # What we downloaded has been damaged since.
            config, self.network = _load(piper, *voice_files(voice, afresh=True))
        speaker = config.default_speaker_id if speaker is None else speaker
        check_range(f"the speaker of {model.stem}", speaker, 0, max(0, config.num_speakers - 1))
        scales = []
        for name, given, low, high in (
            ("noise_scale", noise_scale, 0, 2),
            ("length_scale", length_scale, 0.1, 10),
            ("noise_w_scale", noise_w_scale, 0, 2),  # Durations grow exponentially with it.
        ):
            scales.append(getattr(config, name) if given is None else given)
            check_range(name, scales[-1], low, high)
        self.language = language
        # Only for its phonemes. A pinyin voice downloads a model, by default to the working folder.
        self.voice = piper.PiperVoice(None, config, download_dir=cache_folder())
        self.noise = np.random.default_rng(abs(seed)).standard_normal(NOISE_LENGTH, np.float32)
        self.inputs: dict[str, np.ndarray] = {"scales": np.array(scales, np.float32)}
        if config.num_speakers > 1:
            self.inputs["sid"] = np.array([speaker], np.int64)

    def speak(self, sentence: Sentence) -> tuple[Audio, Timing | None]:
        # Piper splits at initials and quoted questions too; we have the sentence, so rejoin them.
        parts = self.voice.phonemize(text_for(self.language, sentence, "piper"))
        config = self.voice.config
        phonemes = [p for part in parts for p in (*part, " ") if p in config.phoneme_id_map][:-1]
        if not phonemes:
            raise ProsodyError(f"the Piper voice can read nothing of {sentence.text!r}")
        ids = np.array([self.voice.phonemes_to_ids(phonemes)], np.int64)
        inputs = {
            "input": ids,
            "input_lengths": np.array([ids.size], np.int64),
            "noise": np.roll(self.noise, zlib.crc32(ids.tobytes())),
        }
        samples, frames = self.network.run(self.inputs | inputs)
        audio = Audio(samples, config.sample_rate)
        # Only espeak-ng's IPA is understood, and in tone languages it writes "." and "ɜ" otherwise.
        ipa = config.phoneme_type == "espeak" and not any(s.tone for s in sentence.syllables)
        if not ipa or len(frames) != 2 * len(phonemes) + 3:
            return audio, None
        # The ids are start, pad, then a phoneme and a pad in turn. Against an aligner, a pad
        # proves to belong to the phoneme after it.
        edges_s = np.cumsum(frames, dtype=float)[0:-1:2] * config.hop_length / audio.rate_hz
        return audio, match_phonemes(sentence.words, phonemes, edges_s)


def _load(piper: Any, model: Path, settings: Path) -> tuple[Any, VitsModel]:
    return piper.PiperConfig.from_dict(json.loads(settings.read_bytes())), VitsModel(model)


def _local_file(voice: str) -> Path | None:
    return next(filter(Path.is_file, map(Path, (voice, f"{voice}.onnx"))), None)


def voice_files(voice: str, afresh: bool = False) -> tuple[Path, Path]:
    """A voice's model and configuration; a named one is downloaded once, with progress shown."""
    if model := _local_file(voice):
        config = Path(f"{model}.json")
        if not config.is_file():
            raise ProsodyError(f"the Piper voice {model} needs {config.name} beside it")
        return model, config
    name = re.fullmatch(r"(([a-z]{2,3})_[A-Z]{2})-(\w+)-(\w+)", voice)
    if not name:
        raise ProsodyError(
            f"no Piper voice '{voice}': give an .onnx file, or a name such as en_US-john-medium"
        )
    hub = require("huggingface_hub", extra="piper")
    stem = "/".join([name[2], name[1], name[3], name[4], voice])
    paths = []
    for file in (f"{stem}.onnx", f"{stem}.onnx.json"):
        try:
            path = hub.try_to_load_from_cache(REPOSITORY, file)
            if afresh or not isinstance(path, str):
                path = hub.hf_hub_download(REPOSITORY, file, force_download=afresh)
            paths.append(Path(path))
        except Exception as error:  # The hub's errors and its HTTP client's share no root.
            why = str(error.__cause__ or error).strip().partition("\n")[0]
            raise ProsodyError(
                f"cannot download the Piper voice '{voice}' from {REPOSITORY}: {why}"
            ) from error
    return paths[0], paths[1]
