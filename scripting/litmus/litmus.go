// Package litmus translates herd7's X86 and X86_64 litmus tests to Lua scripts.
//
// A test becomes a stress workload with an actor per column. Its outcome is the
// registers and locations that the condition and the locations line name, and
// the outcomes that satisfy the condition's proposition are interesting.
package litmus

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// An Enumerator returns outcomes that a script can have, and whether those are all.
type Enumerator func(lua string) (keys []string, complete bool, err error)

// Translate returns the Lua for a litmus test. An error names the file and line.
//
// A script lists its interesting outcomes, and a proposition can hold for
// endlessly many. So unless the proposition spells out a single key, Translate
// gives possible a draft of the script, and lists those of its keys that satisfy
// the proposition.
func Translate(file, text string, possible Enumerator) (string, error) {
	t, err := parse(file, text)
	if err != nil {
		return "", err
	}
	if key, ok := t.spelledKey(); ok {
		return t.lua([]string{key}), nil
	}
	keys, complete, err := possible(t.lua(nil))
	if err != nil {
		return "", fmt.Errorf("%s: its translation does not load: %w", file, err)
	}
	lua := t.lua(slices.DeleteFunc(keys, func(key string) bool { return !t.satisfies(key) }))
	if !complete {
		lua = `print("warning: the test is too large to enumerate, so outcomes that satisfy its condition may not be marked interesting")` + "\n" + lua
	}
	return lua, nil
}

// Origin returns the line of the litmus test, and the instruction there, that a
// line of Translate's Lua stands for.
func Origin(lua string) (line int, instruction string, ok bool) {
	_, comment, _ := strings.Cut(lua, originMark)
	number, instruction, _ := strings.Cut(comment, ": ")
	line, err := strconv.Atoi(number)
	return line, instruction, err == nil
}

const originMark = "-- line "

// A test is a parsed litmus file.
type test struct {
	name          string
	places        []*place // registers by thread, then locations: herd7's order
	threads       [][]instr
	proposition   *proposition
	condition     string // as it was written
	conditionLine int
	// wraps is whether a value may lie outside 0 to 2^31-1. Where none can,
	// the size of an access and the type of a place make no difference.
	wraps bool
}

// A place is a register of one thread, or a location in memory.
type place struct {
	thread   int // of a register; inMemory otherwise
	name     string
	rank     int // of a register among its thread's
	line     int // of its first mention
	init     int64
	points   *place  // the location whose address a register holds throughout
	declared intType // zero if the test gives it no type
	bits     int     // of its widest access
	locked   bool
	observed bool
	final    int64 // in the outcome being judged
}

const inMemory = -1

// field returns the place's name in the script's state.
func (p *place) field() string {
	if p.thread == inMemory {
		return strings.ToLower(p.name)
	}
	return fmt.Sprintf("%d:%s", p.thread, p.name)
}

// typ returns the type by which the place's final value is read. herd7's default is int.
func (p *place) typ() intType {
	if p.declared != (intType{}) {
		return p.declared
	}
	return intType{bits: max(p.bits, 32)}
}

type intType struct {
	bits     int
	unsigned bool
}

func (t intType) convert(v int64) int64 {
	switch {
	case t.bits == 64:
		return v
	case t.unsigned:
		return int64(uint32(v))
	default:
		return int64(int32(v))
	}
}

type opcode int

const (
	mov opcode = iota
	add        // INC too
	xchg
	mfence
)

// An instr is one cell of the program. An XCHG with memory has it as dst.
type instr struct {
	op       opcode
	locked   bool
	bits     int
	dst, src operand
	line     int
	text     string
}

// An operand is a place or, where that is nil, a constant.
type operand struct {
	place *place
	value int64
}

func (o operand) inMemory() bool { return o.place != nil && o.place.thread == inMemory }

func (t *test) observed() []*place {
	return slices.DeleteFunc(slices.Clone(t.places), func(p *place) bool { return !p.observed })
}
