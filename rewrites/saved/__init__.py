"""Saved schedules: a plan as a rule file, and back."""
