package scripting

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
)

var programs = flag.Uint64("programs", 100, "how many random programs to compare with the interpreter")

// A generator writes a random program that both the compiler and the
// interpreter accept. Its numbers stay small, so that floats hold them exactly.
type generator struct {
	*rand.Rand
	ints, bools, funcs []string // in scope; a function takes an integer and returns an integer and a boolean
	names              int
	inLoop             bool
	returns            string // a return statement's format, given an integer and a boolean
}

func (g *generator) pick(options ...string) string { return options[g.IntN(len(options))] }

func (g *generator) name() string {
	if g.names++; g.IntN(6) == 0 && len(g.ints) > 0 {
		return g.pick(g.ints...) // shadows it
	}
	return fmt.Sprint("v", g.names)
}

// expand replaces each $ and letter in one of the forms by a random piece of that kind.
func (g *generator) expand(depth int, forms ...string) string {
	pieces := strings.Split(g.pick(forms...), "$")
	for i, piece := range pieces[1:] {
		var text string
		switch piece[0] {
		case 'i':
			text = g.integer(depth - 1)
		case 'b':
			text = g.boolean(depth - 1)
		case 'n':
			text = "(" + g.integer(depth-1) + ") % 97"
		case 'x':
			text = "(" + g.integer(depth-1) + ") % 3 + 1"
		case 'd':
			text = g.pick("3", "-4", "("+g.integer(depth-1)+" % 5 + 1)", "("+g.integer(depth-1)+" % -5 - 1)")
		case 'I':
			text = g.pick(g.ints...)
		case 'B':
			text = g.pick(g.bools...)
		case 'f':
			text = g.pick(g.funcs...)
		case 's':
			text = g.block(depth - 1)
		case 'l':
			outer := g.inLoop
			g.inLoop = true
			text = g.block(depth - 1)
			g.inLoop = outer
		}
		pieces[i+1] = text + piece[1:]
	}
	return strings.Join(pieces, "")
}

func (g *generator) integer(depth int) string {
	if depth <= 0 {
		return g.expand(0, "$I", "$I", "$I", "s.x", "s.y", "s.v", "s.n", "0", "1", "7", "(-3)", "K", "#T", "#s.a", "T[2]")
	}
	return g.expand(depth, "$I", "($i + $i)", "($i - $i)", "($i * $i % 101)", "($i % $d)", "math.floor($i / $d)", "(- $i)",
		"math.min($i, $i)", "math.max($i, $i, $i)", "math.abs($i)", "($b and $i or $i)", "($b and $i or $b and $i or $i)",
		"s.a[$x]", "T[$x]", "(T[$i % 5] or $i)", "ROWS[$x].w", "s[ROWS[$x].field]", "($f($n))", "($I + $f($n))",
		"s.n:add($i % 3)", "s.n:swap($n)", "(ROWS[$x].op($n))")
}

func (g *generator) boolean(depth int) string {
	if depth <= 0 {
		return g.expand(0, "$B", "$B", "s.f", "true", "false", "($I < $I)")
	}
	return g.expand(depth, "($i < $i)", "($i <= $i)", "($i > $i)", "($i >= $i)", "($i == $i)", "($i ~= $i)", "($b == $b)",
		"(not $b)", "($b and $b)", "($b or $b)", "($b and $b or $b)", "s.n:cas($i, $n)", "even($i)", "(T[$i % 5] == nil)",
		`(ROWS[$x].field == "x")`, "s.g:swap($b)", "s.c:trysend($n)")
}

func (g *generator) block(depth int) string {
	ints, bools, funcs := g.ints, g.bools, g.funcs
	var lines []string
	for range 1 + g.IntN(4) {
		lines = append(lines, g.statement(depth)+";")
	}
	switch n := g.IntN(10); {
	case n == 0 && g.inLoop:
		lines = append(lines, "break")
	case n == 1 && depth < 2:
		lines = append(lines, g.expand(2, g.returns))
	}
	g.ints, g.bools, g.funcs = ints, bools, funcs
	return "\n" + strings.Join(lines, "\n") + "\n"
}

func (g *generator) statement(depth int) string {
	const exprDepth = 3
	kind := g.IntN(10)
	if depth <= 0 {
		kind %= 5
	}
	name := g.name()
	declare := func(list *[]string, name string) { *list = append(slices.Clip(*list), name) }
	switch kind {
	case 0:
		flag := fmt.Sprint("b", g.names)
		defer declare(&g.ints, name)
		defer declare(&g.bools, flag)
		return "local " + name + ", " + flag + g.expand(exprDepth, " = $n, $b", " = $f($n)", " = s.c:tryrecv()")
	case 1:
		if a, b := g.pick(g.ints...), g.pick(g.ints...); a != b {
			return g.expand(exprDepth, a+", "+b+" = "+b+", "+a, a+", "+b+" = "+b+", $n", a+", s.a[$x] = $n, "+a)
		}
		fallthrough
	case 2, 3:
		return g.expand(exprDepth, "$I = $n", "$I = $n", "$B = $b", "$I, $B = $f($n)", "s.x = $n", "s.y, s.v = $n, $n",
			"s.f = $b", "s.a[$x] = $n", "lab.increment(s.y, $i % 3)", "lab.increment(s.a[$x])")
	case 4:
		return g.expand(exprDepth, "note(s, $i)", "note(s, $B and 1 or 2)", "note(s, $I)")
	case 5, 6:
		return g.expand(depth, "if $b then $s end", "if $b then $s else $s end", "if $b then $s elseif $b then $s else $s end", "do $s end")
	case 7:
		fuel := fmt.Sprint("fuel", g.names)
		return strings.ReplaceAll(g.expand(depth,
			"local @ = 0; while @ < 3 and $b do @ = @ + 1; $l end", "local @ = 0; repeat @ = @ + 1; do $l end until @ > 2 or $b",
			"local @ = 0; while true do @ = @ + 1; if @ > 3 then break end $l end"), "@", fuel)
	case 8:
		head := g.expand(2, "1, 3", "$i % 3, $i % 4", "3, $i % 4, -1", "$i % 5, $i % 5, $d", "1, 0", "0, 5.5, 2")
		defer func(ints []string) { g.ints = ints }(g.ints)
		declare(&g.ints, name)
		return "for " + name + " = " + head + g.expand(depth, " do $l end")
	}
	outer, fn := *g, fmt.Sprint("f", g.names)
	declare(&g.ints, name)
	g.inLoop, g.returns = false, "return $n, $b"
	text := "local function " + fn + "(" + name + g.expand(depth, ") do $s end return $n, $b end")
	g.ints, g.inLoop, g.returns = outer.ints, outer.inLoop, outer.returns
	declare(&g.funcs, fn)
	return text
}

const randomScript = `local K, T = 5, { 4, -9, 16 }
local function twice(n) return 2 * n, n > 3 end
local function even(n) if n %% 2 == 0 then return true end return false end
local function note(s, n) s.log = (s.log * 31 + n) %% 1000003 end
local ROWS = { { w = 1, field = "x", op = twice }, { w = 8, field = "y", op = math.abs }, { w = 1, field = "v", op = twice } }
local function program(s)
  local p, q, r = s.x, 2, s.f
  do %s end
  note(s, p); note(s, q); s.f = r
end
local function state()
  return { x = 3, y = -8, f = true, v = lab.volatile(5), n = lab.atomic(1), g = lab.atomic(false),
    a = lab.array(3, 2), c = lab.chan(2), log = 0 }
end
return {
  { state = state(), actors = { program } },
  { state = state(), actors = { function() end }, before = program },
}`

func randomProgram(seed uint64) string {
	g := &generator{
		Rand: rand.New(rand.NewPCG(seed, 0)),
		ints: []string{"p", "q"}, bools: []string{"r"}, funcs: []string{"twice"}, returns: "return",
	}
	body := g.block(3) + "end do" + g.block(2)
	return fmt.Sprintf(randomScript, body)
}

func TestCompiledActorsMatchTheInterpreter(t *testing.T) {
	for seed := range *programs {
		text := randomProgram(seed)
		workloads, err := load(t, text)
		if err != nil {
			t.Fatalf("seed %d: %v\n%s", seed, err, text)
		}
		for _, w := range workloads {
			checkProgram(t, w.program)
		}
		compiled, interpreted := run(t, workloads[0]), run(t, workloads[1])
		if compiled.Message != "" || interpreted.Message != "" || !reflect.DeepEqual(compiled.State, interpreted.State) {
			t.Fatalf("seed %d:\n%s\ncompiled:    %v %s\ninterpreted: %v %s",
				seed, text, compiled.State, compiled.Message, interpreted.State, interpreted.Message)
		}
	}
}
