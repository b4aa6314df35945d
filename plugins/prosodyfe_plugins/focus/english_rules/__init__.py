"""Rules of information structure that find evidence for a narrow focus in English.

They cover givenness, question-answer congruence, contrast, focus particles and clefts. Start at
`discourse.evidence`. Their weights and thresholds were tuned by hand on the 640 model-written pairs
of benchmarks/focus_pairs/dev.tsv, and against false alarms on three chapters of narrative.
"""
