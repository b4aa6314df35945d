"""Grapheme-to-phoneme conversion (G2P): romanisation, polyphone disambiguation, tone sandhi."""
