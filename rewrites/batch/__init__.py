"""Optimizing many files, on one machine or a cluster."""
