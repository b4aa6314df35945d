"""A front end that tells what it was asked to say, and after what."""

import threading

from voices import hum

from prosodyfe import Frontend, ProsodyError


class Listener:
    """A focus predictor and a voice. The voice waits at the word "Wait", and fails at "Fail"."""

    def __init__(self, **settings):
        self.contexts, self.marked, self.said = {}, [], []
        self.waiting, self.gate = threading.Event(), threading.Event()
        self.frontend = Frontend(engine=self.say, focus=self, regressor="none", **settings)

    def predict(self, sentence, context):
        self.contexts[sentence.text] = [earlier.text for earlier in context.sentences]
        self.marked += [word.text for word in sentence.words if word.mark]
        self.context = context
        return sentence

    def say(self, text):
        self.said.append(text)
        if text.startswith("Wait"):
            self.waiting.set()
            assert self.gate.wait(60)
        if text.startswith("Fail"):
            raise ProsodyError("/secret/voice.onnx is broken")
        return hum(text)
