package scripting

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/contentionlab/contentionlab/lab"
)

var programs = flag.Uint64("programs", 100, "how many random programs to compare with the interpreter")

// A generator writes a random program that both the compiler and the
// interpreter accept. Its numbers stay small, so that floats hold them exactly.
type generator struct {
	*rand.Rand
	scope
	names int // made so far
}

// A scope is what the statement being written can use.
type scope struct {
	ints, bools []string
	funcs       []string // each takes an integer, and returns an integer and a boolean
	inLoop      bool
	returns     string // the form of a return statement, for expand
}

// expressionDepth is how deep the expressions of a statement nest.
const expressionDepth = 3

// addName adds a name without touching the list of an enclosing scope.
func addName(list *[]string, name string) { *list = append(slices.Clip(*list), name) }

func (g *generator) pick(options ...string) string { return options[g.IntN(len(options))] }

func (g *generator) name() string {
	g.names++
	if g.IntN(6) == 0 {
		return g.pick(g.ints...) // the new variable shadows this one
	}
	return fmt.Sprint("v", g.names)
}

// expand replaces each $ and letter in one of the forms by a random piece of that kind.
func (g *generator) expand(depth int, forms ...string) string {
	pieces := strings.Split(g.pick(forms...), "$")
	for i, piece := range pieces[1:] {
		pieces[i+1] = g.piece(piece[0], depth) + piece[1:]
	}
	return strings.Join(pieces, "")
}

func (g *generator) piece(letter byte, depth int) string {
	switch letter {
	case 'i':
		return g.integer(depth - 1)
	case 'b':
		return g.boolean(depth - 1)
	case 'n': // a small number, fit to store
		return "(" + g.integer(depth-1) + ") % 97"
	case 'x': // an index from 1 to 3
		return "(" + g.integer(depth-1) + ") % 3 + 1"
	case 'd': // a divisor, which is never 0
		return g.pick("3", "-4", "("+g.integer(depth-1)+" % 5 + 1)", "("+g.integer(depth-1)+" % -5 - 1)")
	case 'I':
		return g.pick(g.ints...)
	case 'B':
		return g.pick(g.bools...)
	case 'f':
		return g.pick(g.funcs...)
	case 's':
		return g.block(depth - 1)
	case 'l': // a loop's body
		wasInLoop := g.inLoop
		g.inLoop = true
		body := g.block(depth - 1)
		g.inLoop = wasInLoop
		return body
	default:
		panic("unknown piece $" + string(letter))
	}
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
	enclosing := g.scope
	var lines []string
	for range 1 + g.IntN(4) {
		lines = append(lines, g.statement(depth)+";")
	}
	ending := g.IntN(10)
	switch {
	case ending == 0 && g.inLoop:
		lines = append(lines, "break")
	case ending == 1 && depth < 2:
		lines = append(lines, g.expand(2, g.returns))
	}
	g.scope = enclosing
	return "\n" + strings.Join(lines, "\n") + "\n"
}

// statement lists a kind twice to make it twice as likely.
func (g *generator) statement(depth int) string {
	kinds := []func(depth int) string{g.local, g.multipleAssignment, g.assignment, g.assignment, g.note}
	if depth > 0 {
		kinds = append(kinds, g.conditional, g.conditional, g.boundedLoop, g.forLoop, g.localFunction)
	}
	return kinds[g.IntN(len(kinds))](depth)
}

func (g *generator) local(int) string {
	integer := g.name()
	boolean := fmt.Sprint("b", g.names)
	values := g.expand(expressionDepth, "$n, $b", "$f($n)", "s.c:tryrecv()")
	addName(&g.ints, integer)
	addName(&g.bools, boolean)
	return "local " + integer + ", " + boolean + " = " + values
}

func (g *generator) multipleAssignment(depth int) string {
	a, b := g.pick(g.ints...), g.pick(g.ints...)
	if a == b {
		return g.assignment(depth) // Lua leaves open which value such a variable gets
	}
	return g.expand(expressionDepth, a+", "+b+" = "+b+", "+a, a+", "+b+" = "+b+", $n", a+", s.a[$x] = $n, "+a)
}

func (g *generator) assignment(int) string {
	return g.expand(expressionDepth, "$I = $n", "$I = $n", "$B = $b", "$I, $B = $f($n)", "s.x = $n", "s.y, s.v = $n, $n",
		"s.f = $b", "s.a[$x] = $n", "lab.increment(s.y, $i % 3)", "lab.increment(s.a[$x])")
}

// note folds a value into s.log, so that a wrong one shows in the final state.
func (g *generator) note(int) string {
	return g.expand(expressionDepth, "note(s, $i)", "note(s, $B and 1 or 2)", "note(s, $I)")
}

func (g *generator) conditional(depth int) string {
	return g.expand(depth, "if $b then $s end", "if $b then $s else $s end", "if $b then $s elseif $b then $s else $s end", "do $s end")
}

// boundedLoop counts its turns in a variable that nothing else can assign.
func (g *generator) boundedLoop(depth int) string {
	g.names++
	turns := fmt.Sprint("turns", g.names)
	loop := g.expand(depth,
		"local @ = 0; while @ < 3 and $b do @ = @ + 1; $l end",
		"local @ = 0; repeat @ = @ + 1; do $l end until @ > 2 or $b",
		"local @ = 0; while true do @ = @ + 1; if @ > 3 then break end $l end")
	return strings.ReplaceAll(loop, "@", turns)
}

func (g *generator) forLoop(depth int) string {
	variable := g.name()
	bounds := g.expand(2, "1, 3", "$i % 3, $i % 4", "3, $i % 4, -1", "$i % 5, $i % 5, $d", "1, 0", "0, 5.5, 2")
	enclosing := g.scope
	addName(&g.ints, variable)
	body := g.expand(depth, "$l")
	g.scope = enclosing
	return "for " + variable + " = " + bounds + " do " + body + " end"
}

func (g *generator) localFunction(depth int) string {
	parameter := g.name()
	function := fmt.Sprint("f", g.names)
	enclosing := g.scope
	addName(&g.ints, parameter)
	g.inLoop = false
	g.returns = "return $n, $b"
	body := g.expand(depth, "do $s end return $n, $b")
	g.scope = enclosing
	addName(&g.funcs, function)
	return "local function " + function + "(" + parameter + ") " + body + " end"
}

// randomScriptForm runs one program twice: compiled as an actor, and interpreted as a hook.
const randomScriptForm = `local K, T = 5, { 4, -9, 16 }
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

func randomScript(seed uint64) string {
	g := &generator{
		Rand:  rand.New(rand.NewPCG(seed, 0)),
		scope: scope{ints: []string{"p", "q"}, bools: []string{"r"}, funcs: []string{"twice"}, returns: "return"},
	}
	body := g.block(3) + "end do" + g.block(2)
	return fmt.Sprintf(randomScriptForm, body)
}

func TestCompiledActorsMatchTheInterpreter(t *testing.T) {
	for seed := range *programs {
		text := randomScript(seed)
		workloads, err := load(t, text)
		if err != nil {
			t.Fatalf("seed %d: %v\n%s", seed, err, text)
		}
		for _, w := range workloads {
			checkProgram(t, w.program)
		}
		compiled := run(t, workloads[0])
		interpreted := run(t, workloads[1])
		bothPassed := compiled.Status == lab.Passed && interpreted.Status == lab.Passed
		if !bothPassed || !reflect.DeepEqual(compiled.State, interpreted.State) {
			t.Fatalf("seed %d:\n%s\ncompiled:    %v %s\ninterpreted: %v %s",
				seed, text, compiled.State, compiled.Message, interpreted.State, interpreted.Message)
		}
	}
}
