"""Recordings of any length: finding their text, and editing them from file to file."""

from prosodyfe.chapter.locating import locate

__all__ = ["locate"]
