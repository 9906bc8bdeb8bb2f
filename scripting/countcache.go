package scripting

import (
	"encoding/binary"
	"slices"
	"strings"

	lua "github.com/yuin/gopher-lua"
	"github.com/yuin/gopher-lua/ast"

	"github.com/contentionlab/contentionlab/internal/engine"
	"github.com/contentionlab/contentionlab/scripting/internal/ir"
	"github.com/contentionlab/contentionlab/scripting/internal/lua51"
	"github.com/contentionlab/contentionlab/scripting/internal/outer"
	"github.com/contentionlab/contentionlab/scripting/internal/vm"
)

// A countCache spares the interpreter the calls of end_of_cycle whose effect is known.
//
// Most such hooks only turn the state into a key for lab.count, and a few
// states make up nearly all cycles. So the keys that a call counts are kept by
// the values of the state, and counted again for each later cycle that leaves
// equal values. Every cycle still runs, and its own state is looked up.
//
// That gives exactly the counts that the calls would, because:
//   - The hook changes nothing outside itself and no other hook runs while the
//     cache lives, so all that it reads outside is constant.
//   - It calls no builtin that has an effect or depends on chance, except lab.count.
//   - It does not use the cycle's number. So a call's path depends on s alone.
//   - A call that writes to s, or uses a lock or a channel, is never kept. So
//     every call that is kept has read only the values by which it is filed.
type countCache struct {
	fields    []ir.Field
	keys      map[string][]string // by the bytes of a state's values
	bytesLeft int                 // that keys may still take

	// Of the cycle in progress.
	state   []byte
	counted []string
}

const (
	// maxCachedCells is where reading a whole state comes to cost as much as a call of the hook.
	maxCachedCells = 64
	// maxCacheBytes bounds the cache of a workload whose states seldom repeat.
	maxCacheBytes = 1 << 20
	// stringOverhead is roughly what a string takes in a slice or a map, besides its bytes.
	stringOverhead = 32
)

// newCountCache returns a cache for a workload's end_of_cycle, which has the
// given reach, or nil if every call of that hook is needed.
func (s *script) newCountCache(def *definition, reach *outer.Reach) *countCache {
	cells := 0
	for _, field := range def.fields.List {
		cells += field.Len
	}
	if cells > maxCachedCells || !reach.ChangesNothing() || reach.MayCall(preventsCaching) {
		return nil
	}
	if s.usesCycleNumber(def.hooks[endOfCycle]) {
		return nil
	}
	return &countCache{fields: def.fields.List, keys: map[string][]string{}, bytesLeft: maxCacheBytes}
}

// cacheableBuiltins are those outside the string, table and math libraries that a cached hook may call.
var cacheableBuiltins = []string{
	"lab.count", "assert", "error", "type", "tostring", "tonumber", "select", "unpack", "ipairs", "pairs", "next",
	"lab.band", "lab.bor", "lab.bxor", "lab.bnot", "lab.shl", "lab.shr",
}

// preventsCaching reports whether a builtin may do more than count, or work on its arguments.
func preventsCaching(builtin string) bool {
	library, _, _ := strings.Cut(builtin, ".")
	if library == "string" || library == "table" || library == "math" {
		return usesGenerator(builtin)
	}
	return !slices.Contains(cacheableBuiltins, builtin)
}

// usesCycleNumber reports whether a hook may look at any argument after s.
func (s *script) usesCycleNumber(function *lua.LFunction) bool {
	tree, ok := s.lua.Source(function)
	if !ok || tree.ParList.HasVargs {
		return true
	}
	uses := false
	// The body is resolved without the parameters, so a use of one is free.
	lua51.Resolve(tree.Stmts, func(use lua51.Use) {
		if use.Free && slices.Index(tree.ParList.Names, use.Node.(*ast.IdentExpr).Value) > 0 {
			uses = true
		}
	})
	return uses
}

// repeat counts what the hook counted for an equal state, and reports whether it has had one.
func (c *countCache) repeat(s *vm.State, tally *engine.Tally) bool {
	c.state = c.state[:0]
	for position := range c.fields {
		field := &c.fields[position]
		if !field.Kind.HoldsValue() {
			continue
		}
		for index := int64(1); index <= int64(field.Len); index++ {
			c.state = binary.AppendVarint(c.state, s.Load(position, index))
		}
	}
	keys, known := c.keys[string(c.state)]
	for _, key := range keys {
		tally.AddKey(key)
	}
	c.counted = c.counted[:0]
	return known
}

// note is told each key that the call in progress counts.
func (c *countCache) note(key string) {
	c.counted = append(c.counted, key)
}

// keep files the keys of the call that has just ended under the state that repeat last saw.
func (c *countCache) keep() {
	if c.bytesLeft <= 0 {
		return
	}
	c.keys[string(c.state)] = slices.Clone(c.counted)
	c.bytesLeft -= len(c.state) + stringOverhead
	for _, key := range c.counted {
		c.bytesLeft -= len(key) + stringOverhead
	}
}
