"""eggfuse: a loop-fusion optimizer for MLIR whose transformations are checked e-graph rules."""

__version__ = "0.1.0"
