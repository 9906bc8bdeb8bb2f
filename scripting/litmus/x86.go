package litmus

import (
	"cmp"
	"fmt"
	"strings"
)

// program reads the row of threads' names, and then the rows of instructions.
func (p *parser) program() {
	for more := true; more; more = p.accept("|") {
		p.expect(fmt.Sprintf("P%d", len(p.threads)))
		p.threads = append(p.threads, nil)
	}
	p.expect(";")
	for !p.done() && !p.at("locations", "filter", "exists", "forall", "final", "observed", "~", "not", "(") {
		p.row()
	}
}

func (p *parser) row() {
	for thread := range p.threads {
		if thread > 0 && !p.accept("|") {
			p.unexpected(fmt.Sprintf("| and a cell for P%d", thread))
		}
		if !p.done() && !p.at("|", ";") {
			p.threads[thread] = append(p.threads[thread], p.instruction(thread))
		}
	}
	p.expect(";")
}

var mnemonics = map[string]struct {
	op       opcode
	operands int
}{"mov": {mov, 2}, "add": {add, 2}, "inc": {add, 1}, "xchg": {xchg, 2}, "mfence": {mfence, 0}}

var suffixBits = map[byte]int{'b': 8, 'w': 16, 'l': 32, 'q': 64}

func (p *parser) instruction(thread int) instr {
	first := p.peek(0)
	in := instr{line: first.line, locked: p.accept("lock"), src: operand{value: 1}}
	if in.locked {
		p.accept(";")
	}
	operands := p.mnemonic(&in)
	if operands > 0 {
		in.dst = p.operand(thread, &in)
	}
	if operands > 1 {
		p.expect(",")
		in.src = p.operand(thread, &in)
		if p.att {
			in.dst, in.src = in.src, in.dst
		}
	}
	if in.op == xchg && in.src.inMemory() {
		in.dst, in.src = in.src, in.dst
	}
	in.text, in.bits = p.since(first), cmp.Or(in.bits, 32)
	if fault := in.fault(); fault != "" {
		p.fail(in.line, "%s: %s", in.text, fault)
	}
	in.locked = in.locked || in.op == xchg && in.dst.inMemory()
	for _, at := range []*place{in.dst.place, in.src.place} {
		if at != nil {
			at.bits, at.locked = max(at.bits, in.bits), at.locked || in.locked
		}
	}
	return in
}

// mnemonic reads the instruction's name and size, and returns how many operands follow.
func (p *parser) mnemonic(in *instr) int {
	if p.done() {
		p.unexpected("an instruction")
		return 0
	}
	word := p.take()
	name := strings.ToLower(word.text)
	if in.bits = suffixBits[name[len(name)-1]]; in.bits == 32 || in.bits != 0 && p.att {
		name = name[:len(name)-1]
	}
	m, ok := mnemonics[name]
	if p.at(":") {
		p.fail(word.line, "label %.40s: labels and jumps are not supported; write a test with branches as a Lua script", word.text)
	} else if !ok {
		p.fail(word.line, "instruction %.40s is not supported; lab reads MOV, MFENCE, XCHG, and INC and ADD with or without LOCK", word.text)
	}
	in.op = m.op
	return m.operands
}

func (p *parser) operand(thread int, in *instr) operand {
	switch {
	case p.accept("["):
		defer p.expect("]")
		return operand{place: p.address(thread)}
	case p.accept("("):
		defer p.expect(")")
		return operand{place: p.address(thread)}
	case p.accept("$") || !p.at("%") && !identifier.MatchString(p.peek(0).text):
		return operand{value: p.number()}
	}
	p.accept("%")
	at, bits := p.register(thread)
	if in.bits = cmp.Or(in.bits, bits); in.bits != bits {
		p.fail(in.line, "%s has %d bits, but the instruction works on %d", p.taken.text, bits, in.bits)
	}
	return operand{place: p.holdingNumber(at)}
}

// address reads a location's name, or a register that the initial state points at one.
func (p *parser) address(thread int) *place {
	if _, _, ok := p.findRegister(p.peek(0).text); !ok && !p.accept("%") {
		return p.location()
	}
	at, _ := p.register(thread)
	if at.points == nil {
		p.fail(p.taken.line, "%s holds no address; name the location, or give the register one in the initial state, as in %s=x", at.name, at.field())
	}
	return cmp.Or(at.points, at)
}

func (p *parser) holdingNumber(at *place) *place {
	if at.points != nil {
		p.fail(p.taken.line, "%s holds an address, so it can only be used to reach %s", at.field(), at.points.name)
	}
	return at
}

// fault says why x86 has no such instruction, or returns "".
func (in *instr) fault() string {
	switch {
	case in.locked && (in.op == mov || !in.dst.inMemory()):
		return "LOCK goes only with an INC, ADD or XCHG that changes memory"
	case in.op != mfence && in.dst.place == nil, in.op == xchg && in.src.place == nil:
		return "a constant cannot be written to; X86 puts the destination first, and X86_64 last"
	case in.dst.inMemory() && in.src.inMemory():
		return "only one operand can be in memory; go through a register"
	}
	return ""
}
