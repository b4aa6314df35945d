"""The `svm` predictor: prominence and focus from lexical features."""
