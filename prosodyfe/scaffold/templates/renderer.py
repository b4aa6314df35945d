"""A renderer: the built-in one, with a limit on how far it moves the pitch."""

from dataclasses import replace

import numpy as np

from prosodyfe import Audio, Edit, Frontend, Track


class MyStage:
    def __init__(self, limit_st: float = 6.0) -> None:
        self.inner = Frontend(renderer="world").stage("renderer")
        self.limit_st = limit_st

    def render(self, audio: Audio, track: Track, edit: Edit) -> Audio:
        shift_st = np.clip(edit.shift_st, -self.limit_st, self.limit_st)
        return self.inner.render(audio, track, replace(edit, shift_st=shift_st))
