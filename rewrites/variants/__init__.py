"""Ways of computing the same with other statements or buffers. `check/variants.py` proves each result."""
