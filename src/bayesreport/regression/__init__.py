"""Evaluates and prints the description in `model/regression.py`."""
