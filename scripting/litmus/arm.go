package litmus

// This file reads AArch64's registers and instructions.
//
// A script has no addresses. So the parser follows each register that holds one through
// its thread, and the register's local holds only what has been added to the address. That
// must come to 0, and is there for the dependency that it makes.

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// armParser is what the parser keeps while it reads an AArch64 program.
type armParser struct {
	addresses map[*place]address
	jumps     map[threadLabel][]int // the positions of the jumps to each label that is still to come
	labels    map[threadLabel]bool  // those that have been passed
}

type threadLabel struct {
	thread int
	name   string
}

// An address is a location, plus the values of some registers.
type address struct {
	location *place
	offsets  []operand
}

const armRegisters = 31

// lookUpArmRegister takes X0 to X30, and their lower halves W0 to W30.
func lookUpArmRegister(name string) (rank, bits int, ok bool) {
	if name == "" {
		return 0, intBits, false
	}
	bits = map[string]int{"w": 32, "x": 64}[strings.ToLower(name[:1])]
	rank, err := strconv.Atoi(name[1:])
	if bits == 0 || err != nil || rank >= armRegisters {
		return 0, intBits, false
	}
	return rank, bits, true
}

// beginArmProgram takes the addresses that the initial state has put in registers.
func (p *parser) beginArmProgram() {
	p.arm = armParser{addresses: map[*place]address{}, jumps: map[threadLabel][]int{}, labels: map[threadLabel]bool{}}
	for _, register := range p.places {
		if register.pointsTo != nil {
			p.arm.addresses[register] = address{location: register.pointsTo}
		}
	}
}

// endArmProgram refuses a jump that has no label, and leaves the registers as the condition sees them.
func (p *parser) endArmProgram() {
	for thread, code := range p.threads {
		for _, instr := range code {
			if instr.op == opJump && instr.target == 0 {
				p.fail(instr.line, "%s: P%d has no such label", instr.text, thread)
			}
		}
	}
	for _, register := range p.places {
		register.pointsTo = p.arm.addresses[register].location
	}
}

// parseArmCell reads any labels, and then an instruction if there is one.
func (p *parser) parseArmCell(thread int) {
	for p.atIdentifier() && p.peek(1).text == ":" {
		name := p.take()
		p.take()
		label := threadLabel{thread, strings.ToLower(name.text)}
		if p.arm.labels[label] {
			p.fail(name.line, "P%d has the label %.40s twice", thread, name.text)
		}
		p.arm.labels[label] = true
		for _, jump := range p.arm.jumps[label] {
			p.threads[thread][jump].target = len(p.threads[thread])
		}
		delete(p.arm.jumps, label)
	}
	if !p.atEnd() && !p.at("|", ";") {
		p.threads[thread] = append(p.threads[thread], p.parseArmInstruction(thread))
	}
}

func (p *parser) parseArmInstruction(thread int) instruction {
	first := p.take()
	name := strings.ToLower(first.text)
	m, ok := armMnemonics[name]
	if !ok {
		p.fail(first.line, "instruction %.40s is not supported; lab reads %s", first.text, armInstructions)
		return instruction{op: opNothing}
	}
	instr := instruction{op: m.op, lua: m.lua, order: m.order, line: first.line, text: first.text}
	switch m.op {
	case opMove, opCompute:
		p.parseArmArithmetic(thread, &instr)
	case opCompare:
		instr.src = p.parseArmSource(thread, &instr)
		p.expect(",")
		instr.second = p.parseArmSource(thread, &instr)
	case opLoad:
		dst := p.parseArmDestination(thread, &instr)
		p.parseArmAddress(thread, &instr)
		instr.dst = p.define(dst, address{})
	case opStore:
		instr.src = p.parseArmRegisterSource(thread, &instr)
		p.parseArmAddress(thread, &instr)
	case opUpdate:
		p.parseArmUpdate(thread, &instr, m.noResult)
	case opFence:
		p.parseBarrierOption(thread, name, &instr)
	case opJump:
		p.parseArmJump(thread, &instr)
	}
	instr.text = p.textSince(first)
	if !p.atEnd() && !p.at("|", ";") {
		p.fail(instr.line, "%s: this form, with %.40q next, is not supported", instr.text, p.peek(0).text)
	}
	if instr.bits == 0 {
		instr.bits = intBits
	}
	for _, used := range []*place{instr.dst.place, instr.src.place, instr.second.place, instr.address.location} {
		if used != nil {
			used.widestAccess = max(used.widestAccess, instr.bits)
		}
	}
	return instr
}

// parseArmArithmetic reads the operands of a MOV, or of an instruction that computes.
func (p *parser) parseArmArithmetic(thread int, instr *instruction) {
	dst := p.parseArmDestination(thread, instr)
	p.expect(",")
	base, isAddress := p.peekAddress(thread)
	keepsAddress := instr.op == opMove || instr.lua == "+"
	if !isAddress || !keepsAddress {
		instr.src = p.parseArmSource(thread, instr)
		if instr.op == opCompute {
			p.expect(",")
			instr.second = p.parseArmSource(thread, instr)
		}
		instr.dst = p.define(dst, address{})
		return
	}

	p.take()
	if len(base.offsets) > 0 {
		instr.src = base.offsets[0]
	}
	if instr.op == opCompute {
		p.expect(",")
		instr.second = p.parseOffset(thread)
	}
	instr.dst = p.define(dst, address{location: base.location, offsets: []operand{{place: dst}}})
}

// parseArmUpdate reads the operands of an atomic update. One that discards what it reads does not acquire.
func (p *parser) parseArmUpdate(thread int, instr *instruction, noResult bool) {
	var dst *place
	instr.src = p.parseArmRegisterSource(thread, instr)
	switch {
	case noResult:
	case instr.lua == "compare_exchange":
		dst = instr.src.place
		p.expect(",")
		instr.second = p.parseArmRegisterSource(thread, instr)
	default:
		p.expect(",")
		if !p.acceptZeroRegister(instr) {
			dst = p.parseArmRegister(thread, instr)
		}
	}
	p.parseArmAddress(thread, instr)
	if dst == nil {
		instr.order = withoutAcquire[instr.order]
		return
	}
	instr.dst = p.define(dst, address{})
}

func (instr *instruction) discardsResult() bool {
	return instr.op == opUpdate && instr.dst.place == nil
}

// parseArmAddress reads the last operand of an access, and the comma before it.
func (p *parser) parseArmAddress(thread int, instr *instruction) {
	p.expect(",")
	p.expect("[")
	base, isAddress := p.peekAddress(thread)
	if !isAddress {
		p.failExpected("a register that holds an address, as X1 does after 0:X1=x in the initial state")
		return
	}
	p.take()
	instr.address = base
	if p.accept(",") {
		instr.address.offsets = append(slices.Clone(base.offsets), p.parseOffset(thread))
	}
	p.expect("]")
	base.location.locked = true
	base.location.indexed = base.location.indexed || len(instr.address.offsets) > 0
}

// parseOffset reads what is added to an address. Since it must be 0, its extension and its shift change nothing.
func (p *parser) parseOffset(thread int) operand {
	offset := p.parseArmSource(thread, &instruction{})
	if offset.constant != 0 {
		p.fail(p.previous.line, "offset %d: arrays are not supported; give each element a location of its own", offset.constant)
	}
	if p.accept(",") {
		if !p.at("sxtw", "uxtw", "sxtx", "lsl") {
			p.failExpected("SXTW, UXTW or LSL")
		}
		p.take()
		if p.accept("#") {
			p.parseNumber()
		}
	}
	return offset
}

func (p *parser) parseBarrierOption(thread int, mnemonic string, instr *instruction) {
	if mnemonic == "isb" {
		p.accept("sy")
		return
	}
	option := p.take()
	order, ok := barrierOrders[strings.ToLower(option.text)]
	if !ok || mnemonic == "dsb" && order == "dmb_st" {
		p.fail(instr.line, "instruction %s %.40s is not supported; lab reads DMB with SY, LD, ST, ISH, ISHLD or ISHST, and DSB with SY, LD, ISH or ISHLD",
			strings.ToUpper(mnemonic), option.text)
	}
	instr.order = order
	if order != "acquire" {
		return
	}
	// Arm does not order such a read by a barrier for loads, but a script's acquire fence would.
	for _, earlier := range p.threads[thread] {
		if earlier.discardsResult() {
			p.fail(earlier.line, "%s: an update that discards what it reads is not supported before a barrier for loads; give it a spare register", earlier.text)
		}
	}
}

func (p *parser) parseArmJump(thread int, instr *instruction) {
	switch {
	case instr.lua != "":
		instr.src = p.parseArmRegisterSource(thread, instr)
		p.expect(",")
	case p.at("."):
		p.take()
		condition := p.take().text
		instr.lua = map[string]string{"eq": "==", "ne": "~="}[strings.ToLower(condition)]
		instr.testsFlags = true
		if instr.lua == "" {
			p.fail(instr.line, "instruction B.%.40s is not supported; lab reads %s", condition, armInstructions)
		}
	}
	if !p.atIdentifier() {
		p.failExpected("a label")
	}
	name := p.take().text
	label := threadLabel{thread, strings.ToLower(name)}
	if p.arm.labels[label] {
		p.fail(instr.line, "label %.40s: a jump back is not supported; write a test with a loop as a Lua script", name)
	}
	p.arm.jumps[label] = append(p.arm.jumps[label], len(p.threads[thread]))
}

// peekAddress returns the address in the register that comes next, if it is one that holds an address.
func (p *parser) peekAddress(thread int) (address, bool) {
	rank, _, isRegister := lookUpArmRegister(p.peek(0).text)
	held, ok := p.arm.addresses[p.placesByField[fmt.Sprintf("%d:x%d", thread, rank)]]
	return held, isRegister && ok
}

// parseArmRegister reads a register, which gives instr its size if it has none yet.
func (p *parser) parseArmRegister(thread int, instr *instruction) *place {
	register, bits := p.parseRegister(thread)
	p.checkArmSize(instr, bits)
	return register
}

func (p *parser) checkArmSize(instr *instruction, bits int) {
	if instr.bits == 0 {
		instr.bits = bits
	}
	if instr.bits != bits {
		p.fail(instr.line, "%s has %d bits, but the instruction works on %d", p.previous.text, bits, instr.bits)
	}
}

func (p *parser) parseArmDestination(thread int, instr *instruction) *place {
	if p.at("wzr", "xzr") {
		p.fail(instr.line, "%s with %s as its destination is not supported; use a spare register", instr.text, p.peek(0).text)
	}
	return p.parseArmRegister(thread, instr)
}

// acceptZeroRegister reads WZR or XZR, if one comes next.
func (p *parser) acceptZeroRegister(instr *instruction) bool {
	if !p.at("wzr", "xzr") {
		return false
	}
	_, bits, _ := lookUpArmRegister(p.take().text[:1] + "0")
	p.checkArmSize(instr, bits)
	return true
}

func (p *parser) parseArmRegisterSource(thread int, instr *instruction) operand {
	if p.acceptZeroRegister(instr) {
		return operand{}
	}
	register := p.parseArmRegister(thread, instr)
	p.refuseHeldAddress(register)
	return operand{place: register}
}

// parseArmSource reads a register or a constant, whose # is optional.
func (p *parser) parseArmSource(thread int, instr *instruction) operand {
	if p.atIdentifier() {
		return p.parseArmRegisterSource(thread, instr)
	}
	p.accept("#")
	return operand{constant: p.parseNumber()}
}

func (p *parser) refuseHeldAddress(register *place) {
	if held, ok := p.arm.addresses[register]; ok {
		p.fail(p.previous.line, "%s holds an address, so it can only be used to reach %s", register.field(), held.location.name)
	}
}

// define notes that an instruction gives a register an address, or a number if that has no location.
func (p *parser) define(register *place, held address) operand {
	old, wasAddress := p.arm.addresses[register]
	for label := range p.arm.jumps {
		if label.thread == register.thread && wasAddress && old.location != held.location {
			p.fail(p.previous.line, "%s holds an address, which an instruction that a jump may skip must not change", register.field())
		}
	}
	delete(p.arm.addresses, register)
	if held.location != nil {
		p.arm.addresses[register] = held
	}
	register.written = true
	return operand{place: register}
}
