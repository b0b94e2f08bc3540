"""Sampling as pure jobs, with their settings, an executor and a cache."""
