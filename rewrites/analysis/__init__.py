"""Dependences, distances and live storage, answered by isl."""
