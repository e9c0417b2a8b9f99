"""`Recycle`: a step that owns the old state of its time loop takes that memory for the new one.

%new = memref.alloc()                       %new = scf.if %owned { %old } else { memref.alloc() }
...                                   ->    ...
scf.if %owned { memref.dealloc %old }
"""

from __future__ import annotations

from collections.abc import Collection

from eggfuse.emit.document import Document, Edit
from eggfuse.emit.names import Names
from eggfuse.emit.syntax import location
from eggfuse.emit.writer import INDENT
from eggfuse.frontend.ir import Op
from eggfuse.frontend.text import rename
from eggfuse.model.program import Renewal


def _allocation(renewal: Renewal, document: Document, names: Names) -> str:
    old, new, op = renewal.old, renewal.new, renewal.allocation
    assert new.type is not None
    type, fresh = new.type.text, names.claim("%fresh")
    lines = [
        f"{new.name} = scf.if {renewal.release.operands[0].name} -> ({type}) {{",
        f"{INDENT}scf.yield {old.name} : {type}",
        "} else {",
        f"{INDENT}{rename(document.text([op]), {new.name: fresh})}",
        f"{INDENT}scf.yield {fresh} : {type}",
        f"}}{location(document.module, [op])}",
    ]
    return "\n".join(lines)


def _release(release: Op, dropped: Collection[Op], document: Document) -> str:
    if all(op in dropped or op.name == "scf.yield" for block in release.blocks() for op in block.ops):
        return ""
    copy = Document(document.module)
    for free in (op for op in release.walk() if op in dropped):
        copy.apply(Edit(free.start, free.end, ""), free.parent)
    return "\n".join(line for line in copy.text([release]).split("\n") if line.strip())


def respelled(renewals: Collection[Renewal], document: Document, names: Names) -> dict[Op, str]:
    """The new text of the ops that change. It is empty for those that go."""
    texts, dropped = {}, {renewal.free for renewal in renewals}
    for renewal in renewals:
        texts[renewal.allocation] = _allocation(renewal, document, names)
        texts[renewal.release] = _release(renewal.release, dropped, document)
        texts[renewal.inspection] = ""
    return texts
