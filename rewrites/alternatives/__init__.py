"""Listing, timing and showing alternative schedules."""
