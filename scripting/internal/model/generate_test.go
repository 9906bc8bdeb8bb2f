package model

import (
	"math/rand/v2"

	"github.com/contentionlab/contentionlab/internal/engine"
	"github.com/contentionlab/contentionlab/scripting/internal/ir"
)

// The fields of a random workload.
const (
	fieldX = iota
	fieldY
	fieldArray
	fieldAtomic
	fieldResult // one cell for each thread
	fieldMutex
	fieldRW
	fieldMeeting
	fieldQueue
)

var randomFields = []ir.Field{
	{Name: "x", Len: 1},
	{Name: "y", Len: 1},
	{Name: "a", Len: 2, Array: true},
	{Name: "n", Len: 1, Kind: ir.Atomic},
	{Name: "r", Len: 4, Array: true},
	{Name: "m", Len: 1, Kind: ir.Mutex},
	{Name: "rw", Len: 1, Kind: ir.RWMutex},
	{Name: "meeting", Len: 1, Kind: ir.Chan},
	{Name: "queue", Len: 1, Kind: ir.Chan, Capacity: 1},
}

// The registers of a random actor.
const (
	regLast ir.Reg = iota + 1 // what the last instruction gave
	regSeen                   // all such values, as digits
	regOK
	regTemp
	regCounter
	randomRegs
)

type generator struct {
	*rand.Rand
	code []ir.Instr
	// kinds bounds the statements in use, so that some workloads are dense in plain accesses.
	kinds int
}

// randomCycle returns a small workload, whose outcome shows all that its threads saw.
func randomCycle(seed uint64) *Cycle {
	g := &generator{Rand: rand.New(rand.NewPCG(seed, 0))}
	g.kinds = []int{7, 11, 16, 23}[g.IntN(4)]
	p := &ir.Program{File: "random.lua", Fields: randomFields}
	c := &Cycle{Program: p, Copies: 1, Memory: 1 << 30}
	threads := 2 + g.IntN(2)
	for left := threads; left > 0; {
		copies := 1 + g.IntN(left)*g.IntN(2)
		p.Actors = append(p.Actors, g.actor(1+g.IntN(7-threads), copies > 1 && g.IntN(2) == 0))
		c.Plan.Roles = append(c.Plan.Roles, engine.Role{Name: string(rune('a' + len(c.Plan.Roles))), Copies: copies})
		left -= copies
	}
	p.Outcome = &ir.Func{Regs: 1}
	var values []ir.Operand
	for i, f := range p.Fields {
		c.Start.Cells = append(c.Start.Cells, make([]int64, f.Len))
		for index := range int64(f.Len) * ir.Bit(f.Kind.Holds()) {
			reg := ir.Reg(p.Outcome.Regs)
			p.Outcome.Code = append(p.Outcome.Code, ir.Instr{Op: ir.Load, Dst: reg, Field: i, Index: ir.K(index + 1), Line: 1})
			p.Outcome.Regs, values = p.Outcome.Regs+1, append(values, ir.R(reg))
		}
	}
	p.Outcome.Code = append(p.Outcome.Code, ir.Instr{Op: ir.Return, Args: values, Line: 1})
	return c
}

func (g *generator) actor(statements int, anonymous bool) ir.Func {
	g.code = nil
	g.emit(ir.Instr{Op: ir.Move, Dst: regLast})
	g.emit(ir.Instr{Op: ir.Move, Dst: regSeen})
	for range statements {
		g.statement(true)
	}
	if anonymous {
		g.emit(ir.Instr{Op: ir.FetchAdd, Dst: regTemp, Field: fieldAtomic, A: ir.R(regSeen)})
	} else {
		g.emit(ir.Instr{Op: ir.Store, Field: fieldResult, Index: ir.R(ir.ID), A: ir.R(regSeen)})
	}
	g.emit(ir.Instr{Op: ir.Return})
	return ir.Func{Code: g.code, Regs: int(randomRegs)}
}

func (g *generator) emit(in ir.Instr) int {
	if in.Op.HasCell() && in.Index == (ir.Operand{}) {
		in.Index = ir.K(1)
	}
	in.Line = len(g.code) + 1
	g.code = append(g.code, in)
	return len(g.code) - 1
}

// see emits an instruction that has a result, and remembers that.
func (g *generator) see(in ir.Instr) {
	if in.Dst = regLast; in.Op.HasOK() {
		in.OK = regOK
	}
	g.emit(in)
	g.emit(ir.Instr{Op: ir.Mul, Dst: regSeen, A: ir.R(regSeen), B: ir.K(4)})
	g.emit(ir.Instr{Op: ir.Add, Dst: regSeen, A: ir.R(regSeen), B: ir.R(regLast)})
}

func (g *generator) constant() ir.Operand { return ir.K(1 + g.Int64N(2)) }

func (g *generator) one(fields ...int) int { return fields[g.IntN(len(fields))] }

func (g *generator) store() ir.Instr {
	return ir.Instr{Op: ir.Store, Field: g.one(fieldX, fieldY), A: g.constant()}
}

func (g *generator) load() ir.Instr {
	return ir.Instr{Op: ir.Load, Dst: regLast, Field: g.one(fieldX, fieldY)}
}

// unless emits body so that it is skipped when the last result is v.
func (g *generator) unless(v int64, body func()) {
	at := g.emit(ir.Instr{Op: ir.Branch, Cond: ir.Eq, A: ir.R(regLast), B: ir.K(v)})
	body()
	g.code[at].Target = len(g.code)
}

func (g *generator) statement(nests bool) {
	inner := func() {
		if nests {
			g.statement(false)
		}
	}
	switch kind := g.IntN(g.kinds); kind {
	case 0, 1:
		g.emit(g.store())
	case 2, 3:
		g.see(g.load())
	case 4, 5:
		g.emit(g.store())
		g.see(g.load())
	case 6:
		g.emit([]ir.Instr{{Op: ir.Fence}, {Op: ir.Yield}, {Op: ir.Store, Field: fieldAtomic, A: ir.K(1), Order: ir.SeqCst},
			{Op: ir.FetchAdd, Dst: regTemp, Field: fieldAtomic, A: ir.K(1)}}[g.IntN(4)])
	case 7:
		g.emit(ir.Instr{Op: ir.Mod, Dst: regTemp, A: ir.R(ir.Reg(g.one(int(ir.ID), int(regLast)))), B: ir.K(2)})
		g.emit(ir.Instr{Op: ir.Add, Dst: regTemp, A: ir.R(regTemp), B: ir.K(1)})
		g.emit(ir.Instr{Op: ir.Store, Field: fieldArray, Index: ir.R(regTemp), A: g.constant()})
		g.see(ir.Instr{Op: ir.Load, Field: fieldArray, Index: g.constant()})
	case 8:
		g.see([]ir.Instr{{Op: ir.FetchAdd, Field: fieldAtomic, A: ir.K(1)}, {Op: ir.Swap, Field: fieldAtomic, A: ir.K(2)},
			{Op: ir.CAS, Field: fieldAtomic, B: ir.K(3)}, {Op: ir.Load, Field: fieldAtomic, Order: ir.SeqCst}, {Op: ir.Random, B: ir.K(1)}}[g.IntN(5)])
	case 9:
		g.unless(0, inner)
	case 10:
		if nests {
			top := g.emit(ir.Instr{Op: ir.Move, Dst: regCounter}) + 1
			g.emit(ir.Instr{Op: ir.Add, Dst: regCounter, A: ir.R(regCounter), B: ir.K(1)})
			if g.IntN(2) == 0 {
				g.emit(ir.Instr{Op: ir.Store, Field: fieldArray, Index: ir.R(regCounter), A: g.constant()})
			}
			inner()
			g.emit(ir.Instr{Op: ir.Branch, Cond: ir.Lt, A: ir.R(regCounter), B: ir.K(2), Target: top})
		}
	case 11, 12, 13:
		top := len(g.code)
		for range g.IntN(3) * (kind - 11) / 2 {
			g.emit(g.store())
		}
		g.emit(g.load())
		g.emit(ir.Instr{Op: ir.Branch, Cond: ir.Eq, A: ir.R(regLast), B: ir.K(g.Int64N(2)), Target: top})
	case 14:
		g.see(g.load())
		g.unless(g.Int64N(2), func() { g.emit(ir.Instr{Op: ir.Fail, Message: []ir.Part{{Text: "assertion failed"}}}) })
	case 15:
		g.unless(0, func() { g.emit(ir.Instr{Op: ir.Jump, Target: len(g.code)}) })
	default:
		g.synchronize(kind-16, inner)
	}
}

func (g *generator) synchronize(kind int, inner func()) {
	lock, channel := g.one(fieldMutex, fieldRW), g.one(fieldMeeting, fieldQueue)
	switch kind {
	case 0, 1:
		g.emit(ir.Instr{Op: ir.Lock, Field: lock})
		inner()
		g.emit(ir.Instr{Op: ir.Unlock, Field: lock})
	case 2:
		g.emit(ir.Instr{Op: ir.RLock, Field: fieldRW})
		inner()
		g.emit(ir.Instr{Op: ir.RUnlock, Field: fieldRW})
	case 3:
		g.see(ir.Instr{Op: ir.TryLock, Field: lock})
		g.unless(0, func() { g.emit(ir.Instr{Op: ir.Unlock, Field: lock}) })
	case 4:
		g.see([]ir.Instr{{Op: ir.TrySend, Field: channel, A: g.constant()}, {Op: ir.TryRecv, Field: channel}}[g.IntN(2)])
	case 5:
		g.see(ir.Instr{Op: ir.Recv, Field: channel})
	default:
		g.emit([]ir.Instr{{Op: ir.Send, Field: channel, A: ir.K(1)}, {Op: ir.Send, Field: channel, A: ir.K(2)}, {Op: ir.Close, Field: channel}}[g.IntN(3)])
	}
}
