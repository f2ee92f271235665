"""Bagging equations, ergodicity and generalisation bounds."""
