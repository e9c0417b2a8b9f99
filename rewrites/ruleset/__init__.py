"""Reading, checking and combining rule files."""
