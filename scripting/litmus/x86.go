package litmus

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// This file reads x86's registers and instructions, in both of herd7's syntaxes:
//
//	X86      MOV EAX,[x]      Intel's, with the destination first
//	X86_64   movl (x),%eax    AT&T's, with the destination last

// registerNames has the registers of each size in bits, in herd7's order. Names of
// the same rank are parts of one register.
var registerNames = map[int][]string{
	8:  strings.Fields("al bl cl dl sil dil bpl spl r8b r9b r10b r11b r12b r13b r14b r15b"),
	16: strings.Fields("ax bx cx dx si di bp sp r8w r9w r10w r11w r12w r13w r14w r15w"),
	32: strings.Fields("eax ebx ecx edx esi edi ebp esp r8d r9d r10d r11d r12d r13d r14d r15d"),
	64: strings.Fields("rax rbx rcx rdx rsi rdi rbp rsp r8 r9 r10 r11 r12 r13 r14 r15"),
}

// x86Registers is how many registers X86 has. It has only their 32-bit names.
const x86Registers = 8

// lookUpRegister returns false if the test's architecture has no such register.
func (p *parser) lookUpRegister(name string) (rank, bits int, ok bool) {
	if p.isArm {
		return lookUpArmRegister(name)
	}
	for bits, names := range registerNames {
		rank = slices.Index(names, strings.ToLower(name))
		if rank >= 0 {
			inX86 := bits == 32 && rank < x86Registers
			return rank, bits, p.is64Bit || inX86
		}
	}
	return 0, intBits, false
}

func (p *parser) atRegister() bool {
	_, _, ok := p.lookUpRegister(p.peek(0).text)
	return ok
}

// parseRegister returns a register, which goes by its widest name, and the size of
// the part that was named.
func (p *parser) parseRegister(thread int) (register *place, bits int) {
	rank, bits, ok := p.lookUpRegister(p.peek(0).text)
	if !ok {
		p.failExpected("a register such as " + p.widestName(0))
	}
	name := p.take()
	return p.internPlace(place{name: p.widestName(rank), thread: thread, rank: rank, line: name.line}), bits
}

func (p *parser) widestName(rank int) string {
	switch {
	case p.isArm:
		return fmt.Sprint("x", rank)
	case p.is64Bit:
		return registerNames[64][rank]
	default:
		return registerNames[32][rank]
	}
}

type mnemonic struct {
	op       opcode
	operands int
}

var mnemonics = map[string]mnemonic{
	"mov":    {op: opMove, operands: 2},
	"add":    {op: opAdd, operands: 2},
	"inc":    {op: opAdd, operands: 1},
	"xchg":   {op: opExchange, operands: 2},
	"mfence": {op: opFence},
	"nop":    {op: opNothing},
}

// suffixBits gives the size for the last letter of a mnemonic such as movl.
var suffixBits = map[byte]int{'b': 8, 'w': 16, 'l': 32, 'q': 64}

func (p *parser) parseInstruction(thread int) instruction {
	first := p.peek(0)
	instr := instruction{line: first.line}
	instr.locked = p.accept("lock")
	if instr.locked {
		p.accept(";") // AT&T's syntax may write "lock; incl".
	}
	m, bits := p.parseMnemonic()
	instr.op = m.op
	instr.bits = bits
	p.parseOperands(thread, &instr, m.operands)
	instr.bits = cmp.Or(instr.bits, intBits)
	instr.text = p.textSince(first)
	if reason := instr.whyInvalid(); reason != "" {
		p.fail(instr.line, "%s: %s", instr.text, reason)
	}

	// An exchange with memory is atomic even without LOCK.
	if instr.op == opExchange && instr.dst.isLocation() {
		instr.locked = true
	}
	for _, used := range []*place{instr.dst.place, instr.src.place} {
		if used != nil {
			used.widestAccess = max(used.widestAccess, instr.bits)
			used.locked = used.locked || instr.locked
		}
	}
	return instr
}

// parseMnemonic reads an instruction's name. Its size is 0 if it has no suffix.
func (p *parser) parseMnemonic() (m mnemonic, bits int) {
	if p.atEnd() {
		p.failExpected("an instruction")
		return mnemonic{}, 0
	}
	word := p.take()
	if p.at(":") {
		p.fail(word.line, "label %.40s: labels and jumps are not supported; write a test with branches as a Lua script", word.text)
	}
	// No mnemonic ends in the letter of a suffix. X86 has only the one for 32 bits.
	name := strings.ToLower(word.text)
	bits = suffixBits[name[len(name)-1]]
	if bits == 32 || (bits != 0 && p.is64Bit) {
		name = name[:len(name)-1]
	}
	m, ok := mnemonics[name]
	if !ok {
		p.fail(word.line, "instruction %.40s is not supported; lab reads MOV, MFENCE, NOP, XCHG, and INC and ADD with or without LOCK", word.text)
	}
	return m, bits
}

// parseOperands reads that many operands into instr.
func (p *parser) parseOperands(thread int, instr *instruction, count int) {
	switch count {
	case 1: // It is INC.
		instr.dst = p.parseOperand(thread, instr)
		instr.src = operand{constant: 1}
	case 2:
		instr.dst = p.parseOperand(thread, instr)
		p.expect(",")
		instr.src = p.parseOperand(thread, instr)
		if p.is64Bit {
			instr.dst, instr.src = instr.src, instr.dst
		}
		// An exchange is the same either way round.
		if instr.op == opExchange && instr.src.isLocation() {
			instr.dst, instr.src = instr.src, instr.dst
		}
	}
}

// parseOperand reads a location in brackets, a constant or a register. A register
// gives instr its size, if it has none yet. The marks $ and % are optional.
func (p *parser) parseOperand(thread int, instr *instruction) operand {
	switch {
	case p.at("["):
		return p.parseAddress(thread, "]")
	case p.at("("):
		return p.parseAddress(thread, ")")
	case p.at("%") || p.atIdentifier():
		p.accept("%")
		register, bits := p.parseRegister(thread)
		instr.bits = cmp.Or(instr.bits, bits)
		if instr.bits != bits {
			p.fail(instr.line, "%s has %d bits, but the instruction works on %d", p.previous.text, bits, instr.bits)
		}
		p.refuseAddress(register)
		return operand{place: register}
	default:
		p.accept("$")
		return operand{constant: p.parseNumber()}
	}
}

// parseAddress reads, with its brackets, a location's name or a register that the
// initial state points at one.
func (p *parser) parseAddress(thread int, closingBracket string) operand {
	p.take()
	var location *place
	if p.at("%") || p.atRegister() {
		p.accept("%")
		register, _ := p.parseRegister(thread)
		location = register.pointsTo
		if location == nil {
			p.fail(p.previous.line, "%s holds no address; name the location, or give the register one in the initial state, as in %s=x", register.name, register.field())
		}
	} else {
		location = p.parseLocation()
	}
	p.expect(closingBracket)
	return operand{place: location}
}

// whyInvalid says why x86 has no such instruction, or returns "".
func (instr *instruction) whyInvalid() string {
	lockable := instr.op != opMove && instr.dst.isLocation()
	writesDst := instr.op != opFence && instr.op != opNothing
	writesSrc := instr.op == opExchange
	switch {
	case instr.locked && !lockable:
		return "LOCK goes only with an INC, ADD or XCHG that changes memory"
	case writesDst && instr.dst.isConstant(), writesSrc && instr.src.isConstant():
		return "a constant cannot be written to; X86 puts the destination first, and X86_64 last"
	case instr.dst.isLocation() && instr.src.isLocation():
		return "only one operand can be in memory; go through a register"
	}
	return ""
}
