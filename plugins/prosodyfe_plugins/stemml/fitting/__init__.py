"""Fitting a Stem-ML model to speech."""
