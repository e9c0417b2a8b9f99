"""Random programs to test a loop optimizer on."""

from eggfuse.execution.generate.programs import Recipe, generate

__all__ = ["Recipe", "generate"]
