"""Each module rebuilds one bundled model. Run one as `python -m recipes.NAME`."""
