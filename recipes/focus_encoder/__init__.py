"""The recipe of the `encoder` focus predictor; see `__main__`."""
