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
	heading    = regexp.MustCompile(`^[\s\x{FEFF}]*(?:(?s:\(\*.*?\*\))\s*)*(\w*)[ \t]*([^\s{"]*)`)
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
		}
		at := p.place()
		at.declared = cmp.Or(typ, at.declared)
		if p.accept("=") {
			at.init = p.number()
		}
		if !p.at("}") {
			p.expect(";")
		}
	}
	p.expect("}")
	p.accept(";")
}

func (p *parser) intType() intType {
	name := p.take()
	typ, ok := intTypes[strings.ToLower(name.text)]
	if !ok {
		p.fail(name.line, "type %s is not supported; use int, int32_t, uint32_t, int64_t or uint64_t", name.text)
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
	if _, _, ok := p.findRegister(name.text); ok || name.text == "%" {
		p.fail(name.line, "addressing memory through a register is not supported; name the location")
	} else if !identifier.MatchString(name.text) {
		p.unexpected("the name of a location")
	}
	at := p.intern(place{thread: inMemory, name: p.take().text, line: name.line})
	if at.name != name.text {
		p.fail(name.line, "locations %s and %s differ only in letter case; rename one", at.name, name.text)
	}
	return at
}

// The registers by size, in herd7's order. X86 has the first eight of 32 bits.
var (
	registers32 = strings.Fields("eax ebx ecx edx esi edi ebp esp r8d r9d r10d r11d r12d r13d r14d r15d")
	registers64 = strings.Fields("rax rbx rcx rdx rsi rdi rbp rsp r8 r9 r10 r11 r12 r13 r14 r15")
)

func (p *parser) findRegister(name string) (rank, bits int, ok bool) {
	name = strings.ToLower(name)
	if rank = slices.Index(registers64, name); rank >= 0 {
		return rank, 64, p.att
	}
	rank = slices.Index(registers32, name)
	return max(rank, 0), 32, rank >= 0 && (p.att || rank < 8)
}

// register reads a register's name, and returns it with the size that the name gives it.
func (p *parser) register(thread int) (*place, int) {
	rank, bits, ok := p.findRegister(p.peek(0).text)
	names := registers32
	if p.att {
		names = registers64
	}
	if !ok {
		p.unexpected("a whole register such as " + names[0])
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

// maxExact bounds the integers that Lua's numbers hold.
const maxExact = 1 << 53

func (p *parser) number() int64 {
	word, base := p.peek(0), 10
	if strings.ContainsAny(word.text, "xX") {
		base = 0
	}
	n, ok := new(big.Int).SetString(word.text[:min(len(word.text), 40)], base)
	if !ok {
		p.unexpected("a number (addresses are not supported as values)")
		return 0
	}
	p.take()
	v := n.Int64()
	if n.IsUint64() {
		v = int64(n.Uint64())
	}
	if n.BitLen() > 64 || v > maxExact || v < -maxExact {
		p.fail(word.line, "%.40s is too large; a constant must lie within 2^53 of zero", word.text)
	}
	return v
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
	code := slices.Concat(p.threads...)
	p.wraps = p.largestValue(code) > math.MaxInt32
	for _, in := range code {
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
