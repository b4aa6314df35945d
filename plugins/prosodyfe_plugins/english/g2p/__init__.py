"""Grapheme-to-phoneme conversion (G2P): CMUdict, morphology, then letter-to-sound."""
