"""Saying what was done to a region, and why the rest was not."""
