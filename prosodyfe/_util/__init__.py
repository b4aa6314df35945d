"""Plumbing with no knowledge of speech."""
