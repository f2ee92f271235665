"""The comparison: methods, seeds, scores and statistical tests."""
