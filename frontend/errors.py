"""The limits on input, and the ways in which reading a piece of text can fail."""

MAX_CHARACTERS = 512 << 20  # of a file, and of a text with its aliases expanded
MAX_DEPTH = 200  # of regions, of brackets and of affine expressions
MAX_EXPANSIONS = 100_000  # of aliases within one type, attribute or location


class Malformed(Exception):
    """Text that is not MLIR. The parser turns it into an `InputError` that points at the place."""

    def __init__(self, message: str, *, offset: int | None = None, token: int | None = None) -> None:
        super().__init__(message)
        self.offset = offset  # into the text being scanned
        self.token = token  # among the tokens of the op being read


class LimitExceeded(Malformed):
    """Unlike other faults, this one is reported even in an op that could pass through unread."""


class Unsupported(Exception):
    """A valid op that its form cannot describe."""
