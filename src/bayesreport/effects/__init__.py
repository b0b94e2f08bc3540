"""Means, differences, ratios and steps, written once on a backend's expected outcome."""
