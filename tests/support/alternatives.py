"""Small programs that have several schedules."""


def nest(source, target, op, size, indent="  "):
    lines = [
        f"affine.for %i = 0 to {size} {{",
        f"  affine.for %j = 0 to {size} {{",
        f"    %x = affine.load {source}[%i, %j] : memref<{size}x{size}xf32>",
        f"    %y = arith.{op} %x, %x : f32",
        f"    affine.store %y, {target}[%i, %j] : memref<{size}x{size}xf32>",
        "  }",
        "}",
    ]
    return "".join(f"{indent}{line}\n" for line in lines)


def chain(length=3, size=512, name="chain", noalias=True):
    """Pointwise nests, each of which reads the temporary that the one before it wrote."""
    type = f"memref<{size}x{size}xf32>"
    argument = type + " {llvm.noalias}" * noalias
    buffers = ["%in", *(f"%t{k}" for k in range(length - 1)), "%out"]
    allocations = "".join(f"  {buffer} = memref.alloc() : {type}\n" for buffer in buffers[1:-1])
    nests = "".join(nest(buffers[k], buffers[k + 1], ("addf", "mulf")[k % 2], size) for k in range(length))
    frees = "".join(f"  memref.dealloc {buffer} : {type}\n" for buffer in buffers[1:-1])
    return (
        f"func.func @{name}(%in: {argument}, %out: {argument}) {{\n{allocations}{nests}{frees}  return\n}}\n"
    )


def nested(size=6):
    """A region inside an `scf.if`, inside a region that changes too."""
    type = f"memref<{size}x{size}xf32>"
    arguments = ", ".join(f"%{name}: {type}" for name in "abcd")
    inner = "".join(nest(*step, size, "    ") for step in [("%a", "%b", "addf"), ("%b", "%c", "mulf")] * 2)
    return (
        f"func.func @nested({arguments}, %flag: i1) {{\n"
        f"{nest('%a', '%b', 'mulf', size)}{nest('%b', '%c', 'addf', size)}"
        f"  scf.if %flag {{\n{inner}  }}\n"
        f"{nest('%c', '%d', 'mulf', size)}{nest('%d', '%a', 'addf', size)}  return\n}}\n"
    )
