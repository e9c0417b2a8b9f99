"""`tune`: searching for a schedule by measuring it on this machine."""
