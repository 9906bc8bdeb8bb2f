package lua51_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode"
)

var batches = flag.Int("batches", 6, "how many batches of random programs to compare with lua5.1")

func TestRandomPrograms(t *testing.T) {
	const programs = 50
	for seed := range uint64(*batches) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			g := generator{Rand: rand.New(rand.NewPCG(seed, 1))}
			var text strings.Builder
			text.WriteString(support)
			for i := range programs {
				fmt.Fprintf(&text, "\nshow('program', %d) fuel, g1, g2 = 0, 1, nil try(%s, 1, 'b')", i, g.function(4))
			}
			compareWithLua51(t, text.String())
			if t.Failed() {
				t.Log(text.String())
			}
		})
	}
}

// support lets nearly any operation succeed on any value, so that programs get
// far. A program's calls are bounded by fuel, and its loops by their own counts.
const support = `
local k = { p = 0.5, q = "q" }
function id(...) return ... end
function none() end
function note(v) show("note", v) return v end
function num(v) return type(v) == "number" and v % 97 + 0 or type(v) == "string" and #v or v and 1 or 2 end
function tab(v) return type(v) == "table" and v or {} end
function call(f, ...) fuel = fuel + 1 if type(f) ~= "function" or fuel % 8 == 0 or fuel > 60 then return f, ... end return f(...) end
function dump(t) t = tab(t) show(t[1], t[2], t[3], t[50], t[51], t[52], t.x, t.y) end
`

// generator writes programs whose results Lua 5.1 defines. So that the order in
// which operands are read does not matter, only whole statements call functions that assign.
type generator struct {
	*rand.Rand
	locals  []string // those in scope
	varargs bool     // whether the current function may use ...
	inLoop  bool
}

func (g *generator) pick(choices ...string) string { return choices[g.IntN(len(choices))] }

// fill picks a template, and fills each $ and letter with a new piece of that kind.
func (g *generator) fill(depth int, templates ...string) string {
	parts := strings.Split(g.pick(templates...), "$")
	for i, part := range parts[1:] {
		parts[i+1] = g.piece(part[0], depth-1) + part[1:]
	}
	return strings.Join(parts, "")
}

// piece returns random code of one kind:
//
//	v  a variable                   f  a function
//	e  an expression                b  a block
//	n  an expression for a number   L  the body of a loop
//	l  a list of expressions        U  the body of a repeat, with its until
//	p  a place to assign to
func (g *generator) piece(kind byte, depth int) string {
	switch kind {
	case 'v':
		return g.pick(append([]string{"g1", "g2"}, g.locals...)...)
	case 'e':
		return g.expr(min(depth, 3))
	case 'n':
		return g.number(depth)
	case 'l':
		return g.fill(depth+1, "$e", "$e, $e", "$e, $e, $e")
	case 'p':
		return g.fill(depth+1, "$v", "$v", "$v", "t.x", "t[$n]", "tab($v).y", "tab($v)[1]")
	case 'f':
		return g.function(depth)
	case 'b':
		return g.block(depth, g.inLoop, "")
	case 'L':
		return g.block(depth, true, "")
	case 'U':
		return g.block(depth, true, " until n > 2 or $e")
	default:
		panic(fmt.Sprintf("unknown kind of piece %q", kind))
	}
}

func (g *generator) number(depth int) string {
	if depth <= 0 {
		return g.fill(0, "1", "2", "3", "010", "0x2", "num($v)")
	}
	return g.fill(depth, "num($e)", "($n + $n)", "($n - $n)", "($n * $n + 0)", "$n % 3", "($n / 4)", "(0 - $n ^ 2)", "('010' - $n)", "#($n .. '')")
}

func (g *generator) expr(depth int) string {
	if depth <= 0 || g.IntN(4) == 0 {
		if g.varargs && g.IntN(8) == 0 {
			return g.pick("...", "(...)", "select('#', ...)")
		}
		return g.fill(0, "$v", "$v", "$v", "$v", "nil", "true", "false", "7", "'s'", "t.x", "t[1]")
	}
	return g.fill(depth, "$e and $e", "$e or $e", "($e and $e)", "($e or $e)", "$e and $e or $e", "not ($e)", "(($e) == ($e))", "($v ~= ($e))",
		"$n < $n", "$n >= $n", "$n", "$n .. '-' .. $n", "($n .. $n) .. $n", "k.p .. '_' .. k.q", "id($l)", "(id($l))", "none()", "note($e)", "id(id)($l)",
		"{$l}", "{x = $e, $l}", "{$l; y = $e}", "{[2] = $e}", "{"+strings.Repeat("0, ", 48)+"$l, x = $e, $l}", "tab($e).x", "('abc'):sub($n)", "$f")
}

func (g *generator) function(depth int) string {
	outer := *g
	defer func() { *g = outer }()
	params := g.pick("", "a", "a, b", "...", "c, ...")
	g.varargs = strings.HasSuffix(params, "...")
	names := strings.FieldsFunc(params, func(r rune) bool { return !unicode.IsLetter(r) })
	g.locals = slices.Concat(g.locals, names)
	return "function(" + params + ") local t = {} " + g.block(depth, false, "") + " end"
}

// block ends with tail, which sees the block's locals.
func (g *generator) block(depth int, inLoop bool, tail string) string {
	outer := *g
	defer func() { *g = outer }()
	g.inLoop = inLoop
	var text strings.Builder
	for range g.IntN(3 + 2*max(depth, 0)) {
		text.WriteString(g.stmt(depth) + ";\n")
	}
	if g.IntN(6) == 0 && inLoop {
		text.WriteString("break")
	} else if g.IntN(6) == 0 {
		text.WriteString(g.fill(depth, "return", "return $l", "return call($v, $l)", "error($v)"))
	}
	return text.String() + g.fill(depth, tail)
}

func (g *generator) stmt(depth int) string {
	switch kind := g.IntN(10); {
	case kind < 2:
		names := g.pick("a", "b", "c", "d", "a, b", "c, d, e")
		text := "local " + names + g.fill(depth, "", " = $l", " = $l", " = $f", " = call($v, $l)")
		g.locals = slices.Concat(g.locals, strings.Split(names, ", "))
		return text
	case kind < 7 || depth <= 0:
		return g.fill(max(depth, 1), "$p = $e", "$p = $l", "$p, $p = $l", "$p, $p, $p = $l", "$v, $v = call($v, $l)",
			"show($l)", "show($v, $v, $v)", "show(call($v, $l))", "dump($v)", "dump(t)", "$v = function(...) $v = $n return $v, $v end")
	}
	return g.fill(depth, "do $b end", "if $e then $b end", "if $e then $b else $b end", "if $e then $b elseif $e then $b else $b end",
		"for a = 1, 2 do $L end", "for i = $n % 3, 0, -1 do local b = i $L end", "for a, b in ipairs({$l}) do $L end", "for c in id(next, {1, 2}) do $L end",
		"do local n = 0 while ($e) and n < 2 do n = n + 1 $L end end", "do local n = 0 repeat n = n + 1 $U end",
		"try($f, $l)", "show(xpcall($f, id))", "show(coroutine.resume(coroutine.create($f), $l))",
		"$v = coroutine.wrap(function(y) coroutine.yield(function() return y end) end)($e)")
}
