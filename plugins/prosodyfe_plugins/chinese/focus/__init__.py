"""The rule-based focus predictor for Mandarin and Cantonese."""
