"""Helping rule authors: listing rules, and searching for a program that a rule gets wrong."""
