"""The embedded engine: an interpreter that translates each function to Python."""
