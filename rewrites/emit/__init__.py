"""From a schedule back to MLIR text."""
