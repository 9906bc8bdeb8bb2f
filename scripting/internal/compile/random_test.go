package compile

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var functions = flag.Uint64("functions", 300, "how many random functions to compare with Lua")

func TestRandomFunctionsMeanWhatTheLuaMeans(t *testing.T) {
	var returned, failed, accesses int
	for seed := range *functions {
		for _, run := range wantSameAsLua(t, randomScript(seed), 1, 2, 3) {
			accesses += len(run.trace)
			if run.failure != nil {
				failed++
			} else {
				returned++
			}
		}
	}
	// A generator whose functions all failed at once would prove nothing.
	if failed == 0 || returned < 2*failed || accesses < 20*returned {
		t.Errorf("%d calls returned and %d failed, with %d accesses in all", returned, failed, accesses)
	}
}

// The random functions come from a grammar. In a form, $ and a small letter stands
// for an expression of some type, and $ and that letter's capital for a variable of it:
//
//	i  an integer                      b  a boolean
//	n  a small integer                 k  an index from 1 to 3
//	o  an integer or nil               r  one of ROWS, or nil
//	c  an atomic                       l  a lock
//	f  a function from an integer to an integer and a boolean
//
// Only small integers are kept in variables, so Lua's floats stay exact. Each o can
// be both an integer and nil for all that the compiler knows, or it would refuse
// some uses. $s is a block, and $t is a block inside a loop.
var (
	simpleForms = map[byte][]string{
		'i': {"$I", "$I", "id", "s.x", "s.y", "s.v", "0", "1", "7", "(-3)", "K", "#T", "T[2]"},
		'b': {"$B", "s.flag", "true", "false", "($I < $I)"},
		'n': {"$I", "2", "s.x"},
		'k': {"1", "3", "id"},
		'o': {"$O", "$O", "T[id + 1]"},
		'r': {"$R", "$R", "ROWS[id]", "ROWS[2]", "nil"},
		'c': {"$C", "$C", "s.n", "s.counts[id]"},
		'l': {"$L", "s.mu", "s.locks[id]"},
		'f': {"$F", "$F", "twice", "halve"},
	}
	compoundForms = map[byte][]string{
		'i': {
			"($i + $i)", "($i - $i)", "($n * $n)", "($i % 5)", "($i % (-1 - $k))", "math.floor($i / $k)", "math.floor($i / -3)",
			"(- $i)", "math.min($i, $i)", "math.max($i, $i, $i)", "math.abs($i)", "($b and $i or $i)", "s.a[$k]", "T[$k]",
			"($o or $i)", "($o or $o or $i)", "(T[$o] or $i)", "($r or ROWS[1]).w", "(($r or ROWS[3]).extra or $i)",
			"s[ROWS[$k].field]", "($f($n))", "($I + $f($n))", "($c):add($i % 3)", "($c):swap($n)", "(ROWS[$k].op($n))",
		},
		'b': {
			"($i < $i)", "($i <= $i)", "($i > $i)", "($i >= $i)", "($i == $i)", "($i ~= $i)", "($b == $b)", "(not $b)",
			"($b and $b)", "($b or $b)", "($b and $b or $b)", "($c):cas($n, $n)", "even($i)", "($o == nil)", "($o ~= $o)",
			"(not $o)", "($r == $r)", "(not $r)", `(ROWS[$k].field == "x")`,
		},
		'n': {"($i % 97)"},
		'k': {"($i % 3 + 1)"},
		'o': {"T[id + $i % 4]", "find(id + $i % 20)", "($b and $o or $o)", "T[$o]"},
		'r': {"ROWS[$i % 5]", "($r or ROWS[1]).next", "($b and $r or $r)"},
		'c': {"s.counts[$k]", "($b and $c or $c)"},
		'l': {"s.locks[$k]", "($b and $l or $l)"},
		'f': {"($b and $f or $f)"},
	}
	simpleStatements = []string{
		"$I = $n", "$I = $n", "$B = $b", "$O = $o", "$R = $r", "$C = $c", "$L = $l", "$I, $B = $f($n)", "$I, s.a[$k] = $n, $n",
		"p, q = q, p", "p, q = q, $n", "o1, o2 = o2, o1", "s.x = $n", "s.flag = $b", "s.a[$k] = $n", "s.y = $i % 1000",
		"if s.x % 2 == 0 then $O = $n end", "if s.flag then $O = nil end", "if o1 then s.y = o1 end", "s.v = $O",
		"if r1 then s.y, r1 = r1.w, r1.next end", "if s.flag then g = twice else g = halve end", "($l):lock()", "($c):store($n)",
	}
	compoundStatements = []string{
		"if $b then $s end", "if $b then $s else $s end", "if $b then $s elseif $o then $s else $s end", "do $s end",
		"local fuel = 0; while fuel < 3 and $b do fuel = fuel + 1; $t end",
		"local fuel = 0; repeat fuel = fuel + 1; do $t end until fuel > 2 or $b",
		"local fuel = 0; while true do fuel = fuel + 1; if fuel > 3 then break end; $t end",
		"for i = 1, 3 do $I = i; $t end", "for i = $i % 3, $i % 4 do s.y = i; $t end", "for i = 3, $i % 4, -1 do i = 9; $t end",
		"for i = 2, $i % 5, 2 * ($i % 2) - 1 do s.y = i; $t end", "for i = 0, 5.5, 2 do $t end",
	}
)

const randomTopLevel = `local K, T = 5, { 4, -9, 1 }
local function twice(n) return 2 * n % 97, n > 3 end
local function halve(n) return math.floor(n / 2), n < 0 end
local function even(n) if n % 2 == 0 then return true end return false end
local function find(n) for i = 1, #T do if T[i] == n then return i end end end
local ROWS = { { w = 1, field = "x", op = twice, extra = 6 }, { w = 8, field = "y", op = math.abs }, { w = 2, field = "v", op = halve } }
ROWS[1].next, ROWS[2].next = ROWS[2], ROWS[3]
return function(s, id)
local p, q, b1, o1, o2, r1, c1, l1, g = s.x, 2, s.flag, T[id], find(id), nil, s.n, s.mu, twice
do BODY end
s.x = p; s.y = q; s.flag = b1; s.v = o1 or 0; s.v = o2 or 0; s.v = r1 and r1.w or 0; c1:add(1); l1:lock(); s.v = g(9)
end`

func randomScript(seed uint64) string {
	g := &generator{
		random: rand.New(rand.NewPCG(seed, 0)),
		inScope: map[byte][]string{
			'I': {"p", "q"}, 'B': {"b1"}, 'O': {"o1", "o2"}, 'R': {"r1"}, 'C': {"c1"}, 'L': {"l1"}, 'F': {"g"},
		},
		returnForm: "return",
	}
	return strings.Replace(randomTopLevel, "BODY", g.block(3, false)+"end do"+g.block(2, false), 1)
}

type generator struct {
	random     *rand.Rand
	inScope    map[byte][]string // the variables of each type, by its capital
	declared   int
	inLoop     bool
	returnForm string
}

func (g *generator) pick(options []string) string { return options[g.random.IntN(len(options))] }

var placeholder = regexp.MustCompile(`\$[a-zA-Z]`)

// expand fills in a form, with pieces that are nested less deeply than depth.
func (g *generator) expand(form string, depth int) string {
	return placeholder.ReplaceAllStringFunc(form, func(found string) string {
		switch letter := found[1]; {
		case letter == 's':
			return g.block(depth-1, g.inLoop)
		case letter == 't':
			return g.block(depth-1, true)
		case g.inScope[letter] != nil:
			return g.pick(g.inScope[letter])
		case depth <= 0 || g.random.IntN(4) == 0:
			return g.expand(g.pick(simpleForms[letter]), 0)
		default:
			return g.expand(g.pick(compoundForms[letter]), depth-1)
		}
	})
}

// declare brings a new variable into scope. Now and then an integer hides another.
func (g *generator) declare(capital byte) string {
	g.declared++
	name := fmt.Sprint("v", g.declared)
	if capital == 'I' && g.random.IntN(5) == 0 {
		name = g.pick(g.inScope['I'])
	}
	g.inScope = maps.Clone(g.inScope)
	g.inScope[capital] = slices.Concat(g.inScope[capital], []string{name})
	return name
}

// block returns some statements, each on a line of its own.
func (g *generator) block(depth int, inLoop bool) string {
	outer := *g
	g.inLoop = inLoop
	var lines []string
	for range 1 + g.random.IntN(4) {
		lines = append(lines, g.statement(depth)+";")
	}
	switch ending := g.random.IntN(12); {
	case ending == 0 && inLoop:
		lines = append(lines, "break")
	case ending == 1 && depth < 2:
		lines = append(lines, g.expand(g.returnForm, 2))
	}
	g.inScope = outer.inScope
	g.inLoop = outer.inLoop
	return "\n" + strings.Join(lines, "\n") + "\n"
}

func (g *generator) statement(depth int) string {
	const expressionDepth = 3
	switch choice := g.random.IntN(10); {
	case choice < 2:
		types := g.pick([]string{"In", "In", "Bb", "Oo", "Rr", "Cc", "Ll"})
		initial := g.expand("$"+types[1:], expressionDepth)
		return "local " + g.declare(types[0]) + " = " + initial
	case choice < 6 || depth <= 0:
		return g.expand(g.pick(simpleStatements), expressionDepth)
	case choice < 9:
		return g.expand(g.pick(compoundStatements), depth)
	default:
		return g.closure(depth)
	}
}

// closure returns a local function, which may assign the variables around it.
func (g *generator) closure(depth int) string {
	outer := *g
	g.inLoop = false
	g.returnForm = "return $n, $b"
	parameter := g.declare('I')
	body := g.expand("do $s end return $n, $b", depth)
	g.inScope = outer.inScope
	g.inLoop = outer.inLoop
	g.returnForm = outer.returnForm
	return fmt.Sprintf("local function %s(%s) %s end", g.declare('F'), parameter, body)
}
