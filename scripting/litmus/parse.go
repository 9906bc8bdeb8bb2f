package litmus

import (
	"cmp"
	"math"
	"math/big"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

type parser struct {
	scanner
	test
	att     bool              // X86_64, which has AT&T syntax
	byField map[string]*place // every place, by its field's name
}

var (
	// Comments may come before the architecture and the test's name.
	heading    = regexp.MustCompile(`^[\s\x{FEFF}]*(?:(?s:\(\*.*?\*\))\s*)*(\w*)[ \t]*([^\s{"(;]*)`)
	identifier = regexp.MustCompile(`^[A-Za-z_]\w*$`)
)

func parse(file, text string) (*test, error) {
	p := &parser{scanner: scanner{file: file}, byField: map[string]*place{}}
	p.scan(text, p.heading(text))
	p.initialState()
	p.program()
	p.finalState()
	p.check()
	return &p.test, p.err
}

// heading reads the architecture and the name, and returns the offset after them.
func (p *parser) heading(text string) int {
	m := heading.FindStringSubmatchIndex(text)
	arch, line := text[m[2]:m[3]], 1+strings.Count(text[:m[2]], "\n")
	p.name, p.att = text[m[4]:m[5]], strings.EqualFold(arch, "X86_64")
	switch {
	case arch == "":
		p.fail(line, "a litmus test starts with its architecture and its name, as in X86 SB")
	case !p.att && !strings.EqualFold(arch, "X86"):
		p.fail(line, "architecture %.40s is not supported; lab reads X86 and X86_64 tests", arch)
	}
	return m[1]
}

var intTypes = map[string]intType{
	"int": {32, false}, "int32_t": {32, false}, "unsigned": {32, true}, "uint32_t": {32, true},
	"char": {8, false}, "int8_t": {8, false}, "uint8_t": {8, true},
	"short": {16, false}, "int16_t": {16, false}, "uint16_t": {16, true},
	"long": {64, false}, "int64_t": {64, false}, "uint64_t": {64, true},
}

func (p *parser) initialState() {
	p.expect("{")
	for !p.done() && !p.at("}") {
		if p.accept(";") {
			continue
		}
		var typ intType
		if after := p.peek(1).text; identifier.MatchString(p.peek(0).text) && !slices.Contains([]string{"=", ":", ";", "}"}, after) {
			typ = p.intType()
			p.accept("*")
		}
		at := p.place()
		at.declared = cmp.Or(typ, at.declared)
		if p.accept("=") {
			p.initialValue(at)
		}
		if !p.at("}") {
			p.expect(";")
		}
	}
	p.expect("}")
	p.accept(";")
}

func (p *parser) initialValue(at *place) {
	if at.thread != inMemory && (p.accept("&") || identifier.MatchString(p.peek(0).text)) {
		at.points = p.location()
		return
	}
	if at.init = p.number(); at.thread == inMemory && !exact(at.init) {
		p.fail(p.taken.line, "%s is too large; a location must start within 2^53 of zero", p.taken.text)
	}
}

func (p *parser) intType() intType {
	name := p.take()
	typ, ok := intTypes[strings.ToLower(name.text)]
	if !ok {
		p.fail(name.line, "type %s is not supported; use int, or one with a size such as uint64_t", name.text)
	}
	return typ
}

// place reads x, [x], 0:EAX or P0:EAX.
func (p *parser) place() *place {
	if p.accept("[") {
		defer p.expect("]")
		return p.location()
	}
	if p.peek(1).text != ":" {
		return p.location()
	}
	thread, err := strconv.ParseUint(strings.TrimLeft(p.peek(0).text, "Pp"), 10, 16)
	if err != nil {
		p.unexpected("a thread's number")
	}
	p.take()
	p.take()
	at, _ := p.register(int(thread))
	return at
}

func (p *parser) location() *place {
	name := p.peek(0)
	if _, _, register := p.findRegister(name.text); register || !identifier.MatchString(name.text) {
		p.unexpected("the name of a location")
	}
	at := p.intern(place{thread: inMemory, name: p.take().text, line: name.line})
	if at.name != name.text {
		p.fail(name.line, "locations %s and %s differ only in letter case; rename one", at.name, name.text)
	}
	return at
}

// The registers by size, in herd7's order. X86 has the first eight of 32 bits.
var registers = map[int][]string{
	8:  strings.Fields("al bl cl dl sil dil bpl spl r8b r9b r10b r11b r12b r13b r14b r15b"),
	16: strings.Fields("ax bx cx dx si di bp sp r8w r9w r10w r11w r12w r13w r14w r15w"),
	32: strings.Fields("eax ebx ecx edx esi edi ebp esp r8d r9d r10d r11d r12d r13d r14d r15d"),
	64: strings.Fields("rax rbx rcx rdx rsi rdi rbp rsp r8 r9 r10 r11 r12 r13 r14 r15"),
}

func (p *parser) findRegister(name string) (rank, bits int, ok bool) {
	for bits, names := range registers {
		if rank = slices.Index(names, strings.ToLower(name)); rank >= 0 {
			return rank, bits, p.att || bits == 32 && rank < 8
		}
	}
	return 0, 32, false
}

// register reads a register's name, and returns it with the size that the name gives it.
func (p *parser) register(thread int) (*place, int) {
	rank, bits, ok := p.findRegister(p.peek(0).text)
	names := registers[32]
	if p.att {
		names = registers[64]
	}
	if !ok {
		p.unexpected("a register such as " + names[0])
	}
	return p.intern(place{thread: thread, name: names[rank], rank: rank, line: p.take().line}), bits
}

func (p *parser) intern(at place) *place {
	field := at.field()
	if p.byField[field] == nil {
		p.byField[field] = &at
		p.places = append(p.places, &at)
	}
	return p.byField[field]
}

// exact reports whether one of Lua's numbers holds the integer.
func exact(v int64) bool { return -1<<53 <= v && v <= 1<<53 }

func (p *parser) number() int64 {
	word, base := p.peek(0), 10
	if strings.ContainsAny(word.text, "xX") {
		base = 0
	}
	n, ok := new(big.Int).SetString(word.text[:min(len(word.text), 40)], base)
	if !ok {
		p.unexpected("a number (only a register can start with an address)")
		return 0
	}
	p.take()
	if n.IsUint64() {
		return int64(n.Uint64())
	}
	if !n.IsInt64() {
		p.fail(word.line, "%.40s is too large for 64 bits", word.text)
	}
	return n.Int64()
}

// check judges what only the whole test shows.
func (p *parser) check() {
	slices.SortFunc(p.places, func(a, b *place) int {
		return cmp.Or(cmp.Compare(uint(a.thread), uint(b.thread)), a.rank-b.rank, strings.Compare(a.name, b.name))
	})
	for _, at := range p.places {
		if at.thread >= len(p.threads) {
			p.fail(at.line, "%s is a register of P%d, which the test does not have", at.field(), at.thread)
		}
	}
	if len(p.observed()) == 0 {
		p.fail(p.conditionLine, "the test has no outcome; name a register or location in a condition, as in exists (x=1)")
	}
	p.checkSizes(slices.Concat(p.threads...))
}

// checkSizes refuses the sizes that are supported only where they cannot matter.
func (p *parser) checkSizes(code []instr) {
	largest := p.largestValue(code)
	narrow := func(bits, line int, what string) {
		if bits < 32 && largest >= math.Ldexp(1, bits-1) {
			p.fail(line, "%s: %d bits are supported only where no value can be negative or reach 2^%d; use 32 or 64", what, bits, bits-1)
		}
	}
	for _, at := range p.places {
		narrow(at.typ().bits, at.line, at.field())
	}
	p.wraps = largest > math.MaxInt32
	for _, in := range code {
		narrow(in.bits, in.line, in.text)
		for _, o := range []operand{in.dst, in.src} {
			if p.wraps && o.inMemory() && in.bits != o.place.typ().bits {
				p.fail(in.line, "%s: a %d-bit access to a %d-bit location is not supported with negative or large values; use one size",
					in.text, in.bits, o.place.typ().bits)
			}
		}
	}
}

// largestValue bounds every value of any execution, taking negative ones as
// infinite. Each instruction runs once, and adding a variable at most doubles the bound.
func (t *test) largestValue(code []instr) float64 {
	size := func(v int64) float64 {
		if v < 0 {
			return math.Inf(1)
		}
		return float64(v)
	}
	largest, added, doublings := 0.0, 0.0, 0
	for _, at := range t.places {
		largest = max(largest, size(at.init))
	}
	for _, in := range code {
		switch {
		case in.op != add:
			largest = max(largest, size(in.src.value))
		case in.src.place == nil:
			added += size(in.src.value)
		default:
			doublings++
		}
	}
	return math.Ldexp(largest+added, doublings)
}
