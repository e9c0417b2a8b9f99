// Syntax that only the coarse tier reads.
#here = loc("a.c":1:2)
func.func @branches(%c: i1, %m: memref<4xf32>, %n: index) -> index {
  cf.cond_br %c, ^late, ^done(%n : index)
^early:
  "my.use"(%later#1) {text = "} %no { // \" "} : (index) -> ()  cf.br ^done(%later#0 : index)
^late:
  %later:2 = "my.pair"() <{set = affine_set<(d) : (d >= 0, d <= 3)>}> : () -> (index, index) loc(#here)
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %n, %gy = %n, %gz = %n)
             threads(%tx, %ty, %tz) in (%sx = %n, %sy = %n, %sz = %n) {
    %v = memref.load %m[%bx] : memref<4xf32>  // a comment with { and %names
    gpu.terminator
  }
  %w = scf.while (%a = %n) : (index) -> index {
    scf.condition(%c) %a : index
  } do {
  ^bb0(%b: index):
    scf.yield %b : index
  } attributes {kept}
  cf.br ^early
^done(%result: index loc("b.c":3:4)):
  return %result : index loc(#there)
}
#there = loc(fused[#here, unknown])
{-#
  dialect_resources: { builtin: { blob: "0x08000000010000000000000002000000" } }
#-}
