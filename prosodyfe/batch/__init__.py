"""A whole corpus at once, on local processes or a Dask cluster."""

from prosodyfe.batch.job import Summary, apply_corpus

__all__ = ["Summary", "apply_corpus"]
