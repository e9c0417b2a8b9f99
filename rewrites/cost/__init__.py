"""Predicting how long a schedule runs."""
