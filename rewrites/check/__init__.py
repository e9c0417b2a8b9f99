"""Proving a schedule right, without the e-graph."""
