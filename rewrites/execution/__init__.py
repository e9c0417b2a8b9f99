"""Comparing two programs by running them."""
