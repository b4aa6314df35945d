"""Discourse rules that find evidence for a narrow focus in English."""
