"""Rewrites of lowered code that keep values in registers, or fetch them early."""
