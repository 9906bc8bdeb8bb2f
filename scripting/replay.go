package scripting

import (
	"encoding/binary"
	"slices"
	"strings"

	lua "github.com/yuin/gopher-lua"
	"github.com/yuin/gopher-lua/ast"

	"github.com/contentionlab/contentionlab/internal/engine"
	"github.com/contentionlab/contentionlab/scripting/internal/compile"
	"github.com/contentionlab/contentionlab/scripting/internal/ir"
	"github.com/contentionlab/contentionlab/scripting/internal/lua51"
	"github.com/contentionlab/contentionlab/scripting/internal/vm"
)

// A replay spares the interpreter calls of end_of_cycle whose effect is known.
//
// Most such hooks only turn the state into a key for lab.count, and a few
// states make up nearly all cycles. If a hook can see nothing but the state,
// and can do nothing but count, equal states give equal counts.
type replay struct {
	fields []ir.Field
	counts map[string][]string // by the bytes of a state; nil if every call is needed
	state  []byte
	room   int // bytes that counts may still take
}

const (
	maxReplayCells = 64 // past this, reading a whole state costs as much as a call
	maxReplayBytes = 1 << 20
)

// begin starts a set. Another hook may have changed what fn refers to since the last.
func (r *replay) begin(s *script, fn *lua.LFunction) {
	size := 0
	for _, f := range r.fields {
		size += f.Len
	}
	r.counts, r.room = nil, maxReplayBytes
	if size <= maxReplayCells && s.onlyCounts(fn) {
		r.counts = map[string][]string{}
	}
}

// repeat counts what the hook counted for an equal state, if it has had one.
func (r *replay) repeat(s *vm.State, t *engine.Tally) bool {
	if r.counts == nil {
		return false
	}
	r.state = r.state[:0]
	for i := range r.fields {
		for index := int64(1); r.fields[i].Kind.Holds() && index <= int64(r.fields[i].Len); index++ {
			r.state = binary.AppendVarint(r.state, s.Load(i, index))
		}
	}
	keys, ok := r.counts[string(r.state)]
	for _, key := range keys {
		t.AddKey(key)
	}
	return ok
}

// learning reports whether to pass learn what the next call counts.
func (r *replay) learning() bool { return r.counts != nil && r.room > 0 }

// learn keeps the counts of the state that repeat last saw.
func (r *replay) learn(keys []string) {
	const overhead = 32 // of a string in a slice or map
	r.counts[string(r.state)] = keys
	r.room -= len(r.state) + overhead
	for _, key := range keys {
		r.room -= len(key) + overhead
	}
}

// onlyCounts reports whether a hook depends on nothing but s, and affects nothing but s and the tally.
func (s *script) onlyCounts(fn *lua.LFunction) bool {
	tree, ok := s.lua.Source(fn)
	if !ok || tree.ParList.HasVargs || !s.stringsAreStock() {
		return false
	}
	usesCycle, others := false, tree.ParList.Names[min(1, len(tree.ParList.Names)):]
	lua51.Resolve(tree.Stmts, func(use lua51.Use) {
		usesCycle = usesCycle || use.Free && slices.Contains(others, use.Node.(*ast.IdentExpr).Value)
	})
	return !usesCycle && compile.Isolated(fn, s.lua.Source, s.harmless)
}

var harmlessBuiltins = []string{
	"lab.count", "assert", "error", "type", "tostring", "tonumber", "select", "unpack", "ipairs", "pairs", "next",
}

// harmless reports whether a builtin, lab.count aside, works on its arguments alone.
func (s *script) harmless(fn *lua.LFunction) bool {
	name := s.builtins[fn]
	library, function, _ := strings.Cut(name, ".")
	return library == "string" || library == "table" || library == "math" && !strings.HasPrefix(function, "random") ||
		slices.Contains(harmlessBuiltins, name)
}

// stringsAreStock reports whether the methods and operators of strings, which need no name to reach, are harmless.
func (s *script) stringsAreStock() bool {
	stock := true
	look := func(_, v lua.LValue) {
		fn, ok := v.(*lua.LFunction)
		stock = stock && ok && (s.harmless(fn) || fn.IsG && fn.Env == nil) // only an operator has no environment
	}
	s.stringMeta.ForEach(func(key, v lua.LValue) {
		if methods, ok := v.(*lua.LTable); ok && key == lua.LString("__index") && methods.Metatable == lua.LNil {
			methods.ForEach(look)
		} else {
			look(key, v)
		}
	})
	return stock
}
