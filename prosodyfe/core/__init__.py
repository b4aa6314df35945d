"""The frozen values that every layer passes on, and the checks that they must pass."""
