"""What the requests of every protocol share."""

from dataclasses import dataclass

from prosodyfe.server.conversations import Conversations
from prosodyfe.server.limits import Limits
from prosodyfe.server.voices import Voices
from prosodyfe.server.workers import Workers


@dataclass(frozen=True)
class Service:
    voices: Voices
    workers: Workers
    limits: Limits
    conversations: Conversations
