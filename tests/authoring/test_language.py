"""Rule files as their authors meet them."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from eggfuse import InputError, Source, optimize
from eggfuse.authoring.catalogue import list_rules
from eggfuse.frontend.source import decode
from eggfuse.ruleset.loader import built_in_sources, load
from support.manual import ROOT, page
from support.programs import assert_same, kernel, loops

CHAIN = kernel("affine.for i in 0..8: y[i] = sqrt(x[i])\naffine.for i in 0..8: z[i] = y[i] + 1")
MIRROR = page("examples/reverse.mlir")
PAIR = "(Seq (Loop k x) (Loop k y))"


def ruled(program, rules, **more):
    return optimize(program, rules=[Source("my.egg", rules)], **more)


@pytest.mark.parametrize(
    ("text", "at", "words"),
    [
        ("(rule ((Loop k x)) ((forbid x))", "(rule", "never closed"),
        ('(op (pure) "a.b)', '"a.b', "does not end"),
        ("// note", "//", "a comment starts with `;`"),
        ("(rul ((Loop k x)) ((forbid x)))", "(rul", "did you mean `rule`"),
        ("(rule (Loop k x) ((forbid x)))", "(Loop", "parentheses of its own"),
        ("(rule ((Lop k x)) ((forbid x)))", "(Lop", "did you mean `Loop`"),
        ("(rule ((Loop x)) ((forbid x)))", "(Loop", "(Loop String Body)"),
        ("(rule ((Loop k x)) ((forbid y)))", "y)", "no earlier premise gives `y`"),
        ("(rule ((Loop k x)) ((forbid k)))", "k)))", "expected a Body here, but `k` is a string"),
        ("(rule ((Loop k _)) ((forbid _)))", "_)))", "no earlier premise gives `_`"),
        ("(rule ((Loop k x) (trips x)) ((forbid x)))", "(trips", "compare it"),
        ("(rule ((Loop k x)) ((penalty x (trips x))))", "(trips", "name (trips x) in a premise"),
        ("(rule ((Loop k x) (not (hot x) (nested x))) ((forbid x)))", "(not", "join several with `and`"),
        ("(rule ((Loop k x) (not (has-op x o)) (!= k o)) ((forbid x)))", "o)) ((f", "gives `o`"),
        ("(rule ((Loop k x)) ((hot x)))", "(hot", "only the program can state"),
        ("(rule ((Loop k x) (perfect x)) ((forbid x)))", "(perfect", "belongs to the `Built` stage"),
        ("(rule ((Built k x) (Stored b)) ((forbid x)))", "(Stored", "never matches"),
        (
            "(rewrite (Stored b) (Drop b) :when ((unread b) (wraps b)))",
            "(wraps",
            "`unread` is worked out for",
        ),
        ("(rewrite (Stored b) (Split b) :when ((not (unread b))))", "(Split", "does not go with `Split`"),
        ("(rewrite (Always r) (IfEqual r) :when ((host r) (one-sweep r)))", "(one", "never applies"),
        ("(rule ((Built k (Join x y))) ((forbid x)))", "(Join", "never matches"),
        ("(rule ((Seq a (Seq b (Seq c (Loop k x))))) ((forbid x)))", "(Seq a", "two or three loops"),
        ("(rule ((Seq (Loop k x) (Loop k x))) ((forbid x)))", "(Seq", "its own name"),
        ("(rule ((= s (Seq a b))) ((require s (Seq b a))))", "(Seq b", "(forbid (Join x y))"),
        ('(rule ((Loop k x) (index x "j")) ((forbid x)))', '"j"', '"%j"'),
        ("(define (Back x) (Scale y -1))", "y -1", "no earlier premise gives `y`"),
        ("(define (Back x n) (Scale x -1))", "n)", "does not use `n`"),
        ("(define (B x) (Scale x -1)) (rule ((Loop k x)) ((forbid (B x 2))))", "(B x 2", "(B Body)"),
        ("(define (B x) (Inside x)) (rewrite (Loop k x) (B x ))", "(B x )", "`B` applies to a settled"),
        ("(define (B x n) (Shift x (* n 2))) (rule ((Loop k (B x m))) ((forbid x)))", "m)", "gives `m`"),
        ('(rule ((Loop k x) (allows x "shfit")) ((forbid x)))', '"shfit', "did you mean `shift`"),
        ('(rule ((Loop "for" x)) ((forbid x)))', '"for', "affine.for"),
        ("(rule ((Loop k x)) ((set (trips x) 3)))", "(set", "declare a (relation"),
        ("(rule ((Loop k x)) ((delete (Loop k x))))", "(delete", "use (forbid x)"),
        ('(rule ((Loop k x) (= n (py-eval "1"))) ((forbid x)))', "(py-eval", "cannot run Python"),
        ("(rule ((= n (Loop k x))) ((union n (Unroll x))))", "(Unroll", "match (Built k x)"),
        ("(rule ((= s (Seq a b))) ((union s a)))", "(union", "spells out a term"),
        ("(rule ((Loop k x)) ((forbid x)) :naive)", ":naive", "expected an option"),
        ("(rule ((Loop k x)) ((forbid x)) :name)", ":name", "exactly one value"),
        ("(rewrite (Shift x 0) x)", "(Shift", "rewrite the (Loop k x) around it"),
        ('(include "other.egg")', "(include", "--rules"),
        ('(output "file" 1)', "(output", "read or write files"),
        ("(run 10)", "(run", "runs the rules itself"),
        ("(datatype Mine (A))", "(datatype", "schema.egg"),
        ('(serial "scf.parallel")', "(serial", "fixed"),
        ("(relation r (i64)) (relation  r (Body))", "r (Body", "already declared"),
        ('(attribute "a" (fuse largest))', "largest", "one of equal"),
        ('(attribute "a" (tile keep))', "keep", "one of drop, never"),
        ('(op (loads) "a.b")', "(loads", "(loads 0)"),
        ('(op (pure) (writes 0) "a.b")', "(op", "does nothing to memory"),
        ('(cost "a.b" -1)', "(cost", "SCALAR-CYCLES"),
    ],
)
def test_a_mistake_has_its_place_and_its_cause(text, at, words):
    with pytest.raises(InputError) as raised:
        ruled(CHAIN, f"; first\n{text}")
    assert str(raised.value).startswith(f"my.egg:2:{text.index(at) + 1}: error: ")
    assert words in str(raised.value).splitlines()[0]


@pytest.mark.parametrize(
    "text",
    [
        f"(rewrite {PAIR} (Seq (Loop k x) (Loop k (Scale y -1))) :when ((opposed x y)))",
        f"(ruleset mine) (let back -1) (rule ((= ?s {PAIR}) (opposed x y))"
        " ((let r (Scale y back)) (union ?s (Seq (Loop k x) (Loop k r)))) :ruleset mine)",
        "(relation free (Body)) (rule ((Loop _ x) (independent x)) ((free x)))\n"
        f"(rule ((= {PAIR} s) (free y) (opposed x y))"
        " ((union s (Seq (Loop k x) (Loop k (Scale y (- 0 1)))))))",
    ],
)
def test_what_egglog_users_write_works(text):
    output, report = ruled(MIRROR, text)
    assert len(loops(output)) == 1 and not report.warnings
    assert_same(MIRROR, output)


def test_line_ends_marks_tabs_and_comments_change_nothing():
    text = page("examples/reverse.egg")
    odd = "\ufeff" + text.replace("  ", "\t").replace("\n", "\r\n") + "; größer → ½ )\r\n"
    for source in (Source("my.egg", odd), Source("my.egg", decode(odd.encode() + b"; \xff\n"))):
        assert optimize(MIRROR, rules=[source]).text == ruled(MIRROR, text).text
        assert list_rules([source]) == list_rules([Source("my.egg", text)])


def test_a_rule_replaces_the_built_in_one_of_its_name():
    stricter = page("rules/fuse.egg").replace("(feeds x y)", "(feeds x y) (>= (trips x) 100)")
    output, report = ruled(CHAIN, stricter)
    assert output == CHAIN
    assert [(r.cause, r.guard) for r in report.missed] == [("guard", "(>= (trips x) 100)")]


def test_two_rules_of_one_name_are_refused():
    with pytest.raises(InputError, match=r"my.egg:2:1: .* already a rule `r`, at my.egg:1:1"):
        ruled(CHAIN, '(rule ((Loop k x)) ((forbid x)) :name "r")\n' * 2)


def test_the_built_in_files_can_be_given_again():
    again = load(tuple(Source(f"copy/{s.name}", s.text) for s in built_in_sources()))
    assert list(again.rules) == list(load().rules) and all(rule.built_in for rule in again.rules.values())


@pytest.mark.parametrize("reader", ["i", "7 - i"])
def test_forbid_also_stops_recomputation(reader):
    program = kernel(f"affine.for i in 0..8: t[i] = sqrt(x[i])\naffine.for i in 0..8: z[i] = t[{reader}] + 1")
    assert len(loops(optimize(program).text)) == 1
    assert ruled(program, '(rule ((Loop _ x) (has-op x "math.sqrt")) ((forbid x)))').text == program


def test_a_penalty_outweighs_the_gain():
    output, report = ruled(CHAIN, "(rule ((Loop _ (Join x y))) ((penalty (Join x y) 200)))")
    assert output == CHAIN and [remark.cause for remark in report.missed] == ["cost"]


def test_an_op_cost_reaches_the_prediction():
    assert ruled(CHAIN, '(cost "math.sqrt" 900)').report.cost_before > 10 * optimize(CHAIN).report.cost_before


def test_a_sequential_region_is_entered():
    inner = CHAIN.replace("  affine.for", '  "my.scope"() ({\n  affine.for', 1)
    program = inner.replace("  return", '  "my.end"() : () -> ()\n  }) : () -> ()\n  return')
    assert optimize(program).text == program
    assert len(loops(ruled(program, '(op (sequential) "my.scope") (op (terminates) "my.end")').text)) == 1


@pytest.mark.parametrize(
    "text",
    [
        f'(rewrite {PAIR} (Seq (Loop k x) (Loop k (Shift y 1))) :name "r")',
        '(rewrite (Loop k x) (Loop k (Join x x)) :name "r")',
        '(rule ((= n (Loop k x)) (= n (Loop k y))) ((union n (Loop k (Join x y)))) :name "r")',
        '(relation n (i64)) (n 0) (rule ((n a)) ((n (+ a 1))) :name "r")',
        '(relation n (i64)) (n 2) (n 3) (rule ((n a) (n b)) ((n (+ (* a 1000) b))) :name "r")',
        "(relation n (i64)) (relation m (i64 i64 i64 i64 i64 i64))"
        + "".join(f"(n {k})" for k in range(100))
        + '(rule ((n a) (n b) (n c) (n d) (n e) (n f)) ((m a b c d e f)) :name "r")',
    ],
)
def test_a_rule_that_never_stops_is_named_and_the_rest_goes_on(text):
    output, report = ruled(CHAIN, text + '(rule ((Loop _ x)) ((penalty x 0)) :name "bystander")')
    assert [(w.cause, w.rules) for w in report.warnings] == [("budget", ("r",))]
    assert len(loops(output)) == 1
    assert_same(CHAIN, output)


def test_a_fact_is_asked_only_about_its_own_sort():
    program = kernel("affine.for i in 0..8: t[i] = x[i]\naffine.for i in 0..8: z[i] = t[i]")
    assert ruled(program, "(rule ((rewritten x)) ((penalty x 0)))").text == optimize(program).text


def test_overflow_and_division_by_zero_only_fail_to_match():
    text = "(rule ((Loop _ x) (= t (trips x))) ((forbid x) (penalty x (+ (/ t 0) (* t 999999999999999999)))))"
    assert ruled(CHAIN, text).text == optimize(CHAIN).text


@pytest.mark.parametrize(
    ("nests", "text"),
    [
        (
            "scf.parallel i in 0..8: y[i] = x[i]\nscf.parallel i in 0..8: z[i] = y[7 - i]",
            f'(rewrite {PAIR} (Loop k (Join x y)) :name "r")',
        ),
        ("affine.for i in 0..8, j in 0..8: y[i, j] = x[i, j]", '(rewrite (Built k x) (Merge x) :name "r")'),
        (
            "scf.parallel i in 0..8:\n    scf.parallel j in 0..i: y[i, j] = x[i, j]",
            '(rewrite (Built k x) (Merge x) :name "r")',
        ),
        (
            "affine.for i in 0..8: y[i] = x[i]\naffine.for i in 0..8: z[i] = y[7 - i]",
            f'(rewrite {PAIR} (Loop k y) :name "r")',
        ),
    ],
)
def test_an_unsound_rule_is_blamed_and_does_no_harm(nests, text):
    output, report = ruled(kernel(nests), text)
    assert [(w.cause, w.rules) for w in report.warnings] == [("unsound", ("r",))]
    assert output == kernel(nests)


FILES = [path.read_text() for path in sorted(ROOT.glob("examples/*.egg"))]
FILES += [page(f"rules/{name}.egg") for name in ("align", "fuse", "reorder", "shape", "storage")]
TOKENS = [re.findall(r'"[^"]*"|[()]|[^\s()]+', re.sub(";.*", "", text)) for text in FILES]
WORDS = sorted({token for tokens in TOKENS for token in tokens})
WORDS += [
    "_",
    "-0",
    "9" * 18,
    "9" * 30,
    '"',
    '""',
    "\\",
    "\0",
    "é",
    ":when",
    "rewrite",
    "let",
    "(+ 1 x)",
    "()",
]


@settings(max_examples=250)
@given(st.data())
def test_a_mutated_file_is_refused_with_a_place_or_does_no_harm(data):
    tokens = list(data.draw(st.sampled_from(TOKENS)))
    for _ in range(data.draw(st.integers(1, 2))):
        at = data.draw(st.integers(0, len(tokens) - 1))
        alike = [
            word for word in tokens if (len(word), word.isalpha()) == (len(tokens[at]), tokens[at].isalpha())
        ]
        words = st.sampled_from(alike) | st.sampled_from(WORDS)
        tokens[at : at + 1] = data.draw(words.map(lambda word: [word]) | st.lists(words, max_size=2))
    try:
        output = ruled(MIRROR, " ".join(tokens)).text
    except InputError as error:
        assert re.match(r"my\.egg:1:\d+: error: ", str(error))
    else:
        assert_same(MIRROR, output)
