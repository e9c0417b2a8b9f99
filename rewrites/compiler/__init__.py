"""`compile`: from a program to a shared library, and to a Python function."""
