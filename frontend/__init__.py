"""Reading MLIR text into ops that remember where they came from."""
