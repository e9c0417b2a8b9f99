"""`--fast-math`: granting every float op the liberties that XLA and IREE take by default.

The flags go into the text, so that the optimizer, `verify` and LLVM all read the same permission.
"""

from __future__ import annotations

import re

from eggfuse.frontend.parser import parse, split
from eggfuse.frontend.source import Source

# Not `nnan` or `ninf`: a softmax starts its maximum at minus infinity.
GRANTED = ("reassoc", "nsz", "arcp", "contract", "afn")
_FLOAT_OP = re.compile(
    r"arith\.(add|sub|mul|div|rem|neg|maximum|minimum|maxnum|minnum)f"
    r"|math\.(absf|a?(sin|cos|tan)h?|atan2|cbrt|ceil|copysign|erfc?|exp|exp2|expm1|floor|fma|fpowi|log|log10"
    r"|log1p|log2|powf|round|roundeven|r?sqrt|trunc)"
)
_FLAGS = re.compile(r"(?<=fastmath)\s*<([\w, ]*)>")
_OPERANDS = r"(?:\s*+,?\s*+%[\w$.#-]++)++"


def _granted(text: str, name: str) -> str:
    """The text of one op, in the pretty or the generic form."""
    if present := _FLAGS.search(text):
        own = re.findall(r"\w+", present[1])
        flags = ["fast"] if "fast" in own else dict.fromkeys(f for f in (*own, *GRANTED) if f != "none")
        return f"{text[: present.start()]}<{','.join(flags)}>{text[present.end() :]}"
    granted = f"fastmath<{','.join(GRANTED)}>"
    if re.search(r"fastmath\s*=", text):
        return text  # its flags are spelled by an alias
    if f'"{name}"' in text:
        return re.sub(
            rf'("{name}"\s*\({_OPERANDS}\s*\))(?!\s*<)', rf"\1 <{{fastmath = #arith.{granted}}}>", text
        )
    return re.sub(rf"(?<![%\w.]){name}{_OPERANDS}", rf"\g<0> {granted}", text, count=1)


def relaxed(source: Source, marker: bool | str = False) -> Source:
    """Every op keeps its line."""
    ops = (op for span in split(source, marker) for op in parse(source, *span).walk())
    floats = (op for op in ops if _FLOAT_OP.fullmatch(op.name))
    pieces = ((op.start, op.end, _granted(source.text[op.start : op.end], op.name)) for op in floats)
    return Source(source.name, source.spliced(pieces))
