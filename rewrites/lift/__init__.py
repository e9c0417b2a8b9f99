"""From ops to statements with domains and accesses."""
