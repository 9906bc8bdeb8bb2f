package model

// This file makes the seeded random workloads of the property tests. They are written
// straight in the IR, so that they also have shapes which the compiler does not emit today.

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/contentionlab/contentionlab/internal/engine"
	"github.com/contentionlab/contentionlab/lab/explain"
	"github.com/contentionlab/contentionlab/scripting/internal/ir"
)

var workloads = flag.Uint64("workloads", 150, "how many random workloads each property is tried on")

// skipIfShort skips a property that takes seconds, since fewer workloads would be too weak a test of it.
func skipIfShort(t *testing.T) {
	if testing.Short() {
		t.Skip("it searches many random workloads")
	}
}

// The fields of a random workload.
const (
	fieldX = iota
	fieldY
	fieldArray
	fieldAtomic
	fieldResult // one cell for each thread
	fieldMutex
	fieldRW
	fieldUnbuffered
	fieldBuffered
	fieldCond
	fieldGroup
	fieldSemaphore
)

var randomFields = []ir.Field{
	fieldX:          {Name: "x", Len: 1},
	fieldY:          {Name: "y", Len: 1},
	fieldArray:      {Name: "a", Len: 2, Array: true},
	fieldAtomic:     {Name: "n", Len: 1, Kind: ir.Atomic},
	fieldResult:     {Name: "r", Len: 4, Array: true},
	fieldMutex:      {Name: "m", Len: 1, Kind: ir.Mutex},
	fieldRW:         {Name: "rw", Len: 1, Kind: ir.RWMutex},
	fieldUnbuffered: {Name: "unbuffered", Len: 1, Kind: ir.Chan},
	fieldBuffered:   {Name: "buffered", Len: 1, Kind: ir.Chan, Capacity: 1},
	fieldCond:       {Name: "cond", Len: 1, Kind: ir.CondVar},
	fieldGroup:      {Name: "group", Len: 1, Kind: ir.WaitGroup},
	fieldSemaphore:  {Name: "semaphore", Len: 1, Kind: ir.Semaphore, Capacity: 1},
}

// The registers of a random actor.
const (
	regLast ir.Reg = iota + 1 // the last result that the thread observed
	regSeen                   // all such results, as the digits of one number
	regOK
	regTemp
	regCounter
	randomRegs
)

type generator struct {
	*rand.Rand
	statements []func() // those that this workload draws from
	code       []ir.Instr
	nested     bool // the statement that is being made is inside another
}

// randomCycle returns a small workload, whose outcome shows all that its threads saw.
// Each instruction has a line of its own, which is one more than its position.
func randomCycle(seed uint64) *Cycle {
	g := &generator{Rand: rand.New(rand.NewPCG(seed, 0))}
	g.chooseStatements()
	return g.cycle()
}

// randomLoopingCycle is like randomCycle, but its threads often wait in loops and seldom fail.
func randomLoopingCycle(seed uint64) *Cycle {
	g := &generator{Rand: rand.New(rand.NewPCG(seed, 0))}
	g.statements = []func(){g.backOff, g.backOff, g.spinWait, g.storingSpinWait, g.store, g.barrierOrYield, g.atomicOrDraw, g.tryLock}
	return g.cycle()
}

func (g *generator) cycle() *Cycle {
	program := &ir.Program{File: "random.lua", Fields: randomFields, Outcome: outcomeOfAllValues()}
	c := &Cycle{Program: program, Copies: 1, Memory: 1 << 30, Models: explain.Models(explain.Arm)}
	for _, field := range randomFields {
		c.Start.Cells = append(c.Start.Cells, make([]int64, field.Len))
	}

	threads := 2 + g.IntN(2)
	maxStatements := 7 - threads // more threads must be shorter, or there are too many states
	for left := threads; left > 0; {
		copies := 1
		if g.coin() {
			copies += g.IntN(left)
		}
		symmetric := copies > 1 && g.coin()
		name := fmt.Sprint("actor ", len(program.Actors)+1)
		program.Actors = append(program.Actors, g.actor(1+g.IntN(maxStatements), symmetric))
		c.Plan.Actors = append(c.Plan.Actors, engine.Actor{Name: name, Copies: copies})
		left -= copies
	}
	return c
}

// chooseStatements leaves some workloads with only the first few groups, since it takes
// many plain accesses close together to make a reordering show.
func (g *generator) chooseStatements() {
	groups := [][]func(){
		{g.store, g.store, g.load, g.load, g.storeThenLoad, g.storeThenLoad, g.barrierOrYield},
		{g.useArray, g.atomicOrDraw, g.conditional, g.countedLoop},
		{g.spinWait, g.storingSpinWait, g.storingSpinWait, g.backOff, g.assertion, g.emptyLoop},
		{g.lock, g.lock, g.readLock, g.tryLock, g.tryChannel, g.receive, g.sendOrClose},
		{g.choose, g.choose, g.choose, g.sendOrClose, g.waitOrWake, g.waitOrWake, g.useGroup, g.holdPermit},
	}
	for _, group := range groups[:1+g.IntN(len(groups))] {
		g.statements = append(g.statements, group...)
	}
}

// outcomeOfAllValues returns a function that returns every cell that holds a value.
func outcomeOfAllValues() *ir.Func {
	f := &ir.Func{Regs: 1}
	var values []ir.Operand
	for i, field := range randomFields {
		if !field.Kind.HoldsValue() {
			continue
		}
		for index := range int64(field.Len) {
			reg := ir.Reg(f.Regs)
			f.Regs++
			f.Code = append(f.Code, ir.Instr{Op: ir.Load, Dst: reg, Field: i, Index: ir.K(index + 1), Line: 1})
			values = append(values, ir.R(reg))
		}
	}
	f.Code = append(f.Code, ir.Instr{Op: ir.Return, Args: values, Line: 1})
	return f
}

// actor returns a function that ends by publishing what it saw. A symmetric one does so without its id.
func (g *generator) actor(statements int, symmetric bool) ir.Func {
	g.code = nil
	g.emit(ir.Instr{Op: ir.Move, Dst: regLast})
	g.emit(ir.Instr{Op: ir.Move, Dst: regSeen})
	for range statements {
		oneOf(g, g.statements...)()
	}
	if symmetric {
		g.emit(ir.Instr{Op: ir.FetchAdd, Dst: regTemp, Field: fieldAtomic, A: ir.R(regSeen), Order: ir.SeqCst})
	} else {
		g.emit(ir.Instr{Op: ir.Store, Field: fieldResult, Index: ir.R(ir.ID), A: ir.R(regSeen)})
	}
	g.emit(ir.Instr{Op: ir.Return})
	return ir.Func{Code: g.code, Regs: int(randomRegs)}
}

func oneOf[T any](g *generator, items ...T) T { return items[g.IntN(len(items))] }

func (g *generator) coin() bool            { return g.IntN(2) == 0 }
func (g *generator) oneOrTwo() ir.Operand  { return ir.K(1 + g.Int64N(2)) }
func (g *generator) zeroOrOne() ir.Operand { return ir.K(g.Int64N(2)) }
func (g *generator) plainField() int       { return oneOf(g, fieldX, fieldY) }
func (g *generator) lockField() int        { return oneOf(g, fieldMutex, fieldRW) }
func (g *generator) channelField() int     { return oneOf(g, fieldUnbuffered, fieldBuffered) }

func (g *generator) emit(in ir.Instr) {
	if in.Op.HasCell() && in.Index == (ir.Operand{}) {
		in.Index = ir.K(1)
	}
	in.Line = len(g.code) + 1
	g.code = append(g.code, in)
}

// observe emits an instruction that has a result, and adds that to what the thread has seen.
func (g *generator) observe(in ir.Instr) {
	in.Dst = regLast
	if in.Op.HasOK() {
		in.OK = regOK
	}
	g.emit(in)
	g.emit(ir.Instr{Op: ir.Mul, Dst: regSeen, A: ir.R(regSeen), B: ir.K(4)})
	g.emit(ir.Instr{Op: ir.Add, Dst: regSeen, A: ir.R(regSeen), B: ir.R(regLast)})
}

// unlessLastIs emits a body that is skipped if the last result is a value.
func (g *generator) unlessLastIs(value ir.Operand, body func()) {
	branch := len(g.code)
	g.emit(ir.Instr{Op: ir.Branch, Cond: ir.Eq, A: ir.R(regLast), B: value})
	body()
	g.code[branch].Target = len(g.code)
}

// inner emits a statement inside another, but none inside that.
func (g *generator) inner() {
	if g.nested {
		return
	}
	g.nested = true
	oneOf(g, g.statements...)()
	g.nested = false
}

// The rest are the statements.

func (g *generator) store() { g.emit(ir.Instr{Op: ir.Store, Field: g.plainField(), A: g.oneOrTwo()}) }
func (g *generator) load()  { g.observe(ir.Instr{Op: ir.Load, Field: g.plainField()}) }

func (g *generator) storeThenLoad() {
	g.store()
	g.load()
}

func (g *generator) barrierOrYield() {
	g.emit(oneOf(g,
		ir.Instr{Op: ir.Fence, Order: ir.SeqCst},
		ir.Instr{Op: ir.Yield},
		ir.Instr{Op: ir.Store, Field: fieldAtomic, A: ir.K(1), Order: ir.SeqCst},
		ir.Instr{Op: ir.FetchAdd, Dst: regTemp, Field: fieldAtomic, A: ir.K(1), Order: ir.SeqCst},
	))
}

// useArray stores at an index that depends on the id or on the last result, and loads at a constant one.
func (g *generator) useArray() {
	g.emit(ir.Instr{Op: ir.Mod, Dst: regTemp, A: ir.R(oneOf(g, ir.ID, regLast)), B: ir.K(2)})
	g.emit(ir.Instr{Op: ir.Add, Dst: regTemp, A: ir.R(regTemp), B: ir.K(1)})
	g.emit(ir.Instr{Op: ir.Store, Field: fieldArray, Index: ir.R(regTemp), A: g.oneOrTwo()})
	g.observe(ir.Instr{Op: ir.Load, Field: fieldArray, Index: g.oneOrTwo()})
}

func (g *generator) atomicOrDraw() {
	g.observe(oneOf(g,
		ir.Instr{Op: ir.FetchAdd, Field: fieldAtomic, A: ir.K(1), Order: ir.SeqCst},
		ir.Instr{Op: ir.Swap, Field: fieldAtomic, A: ir.K(2), Order: ir.SeqCst},
		ir.Instr{Op: ir.CAS, Field: fieldAtomic, A: ir.K(0), B: ir.K(3), Order: ir.SeqCst},
		ir.Instr{Op: ir.Load, Field: fieldAtomic, Order: ir.SeqCst},
		ir.Instr{Op: ir.Random, A: ir.K(0), B: ir.K(1)},
	))
}

func (g *generator) conditional() { g.unlessLastIs(ir.K(0), g.inner) }

func (g *generator) countedLoop() {
	if g.nested { // there is only one counter
		return
	}
	g.emit(ir.Instr{Op: ir.Move, Dst: regCounter})
	top := len(g.code)
	g.emit(ir.Instr{Op: ir.Add, Dst: regCounter, A: ir.R(regCounter), B: ir.K(1)})
	if g.coin() {
		g.emit(ir.Instr{Op: ir.Store, Field: fieldArray, Index: ir.R(regCounter), A: g.oneOrTwo()})
	}
	g.inner()
	g.emit(ir.Instr{Op: ir.Branch, Cond: ir.Lt, A: ir.R(regCounter), B: ir.K(2), Target: top})
}

func (g *generator) spinWait()        { g.spinWaitWithStores(0) }
func (g *generator) storingSpinWait() { g.spinWaitWithStores(1 + g.IntN(2)) }

func (g *generator) spinWaitWithStores(stores int) {
	top := len(g.code)
	for range stores {
		g.store()
	}
	g.emit(ir.Instr{Op: ir.Load, Dst: regLast, Field: g.plainField()})
	g.emit(ir.Instr{Op: ir.Branch, Cond: ir.Eq, A: ir.R(regLast), B: g.zeroOrOne(), Target: top})
}

// backOff raises one flag and lowers it again, until it has seen the other one down. Two of these can livelock.
func (g *generator) backOff() {
	own := g.plainField()
	top := len(g.code)
	g.emit(ir.Instr{Op: ir.Store, Field: own, A: ir.K(1)})
	g.emit(ir.Instr{Op: ir.Load, Dst: regLast, Field: fieldX + fieldY - own})
	g.emit(ir.Instr{Op: ir.Store, Field: own, A: ir.K(0)})
	g.emit(ir.Instr{Op: ir.Branch, Cond: ir.Eq, A: ir.R(regLast), B: ir.K(1), Target: top})
}

func (g *generator) assertion() {
	g.load()
	g.unlessLastIs(g.zeroOrOne(), func() {
		g.emit(ir.Instr{Op: ir.Fail, Message: []ir.Part{{Text: "assertion failed"}}})
	})
}

func (g *generator) emptyLoop() {
	g.unlessLastIs(ir.K(0), func() { g.emit(ir.Instr{Op: ir.Jump, Target: len(g.code)}) })
}

func (g *generator) lock() {
	field := g.lockField()
	g.emit(ir.Instr{Op: ir.Lock, Field: field})
	g.inner()
	g.emit(ir.Instr{Op: ir.Unlock, Field: field})
}

func (g *generator) readLock() {
	g.emit(ir.Instr{Op: ir.RLock, Field: fieldRW})
	g.inner()
	g.emit(ir.Instr{Op: ir.RUnlock, Field: fieldRW})
}

func (g *generator) tryLock() {
	field := g.lockField()
	g.observe(ir.Instr{Op: ir.TryLock, Field: field})
	g.unlessLastIs(ir.K(0), func() { g.emit(ir.Instr{Op: ir.Unlock, Field: field}) })
}

func (g *generator) tryChannel() {
	field := g.channelField()
	g.observe(oneOf(g, ir.Instr{Op: ir.TrySend, Field: field, A: g.oneOrTwo()}, ir.Instr{Op: ir.TryRecv, Field: field}))
}

func (g *generator) receive() { g.observe(ir.Instr{Op: ir.Recv, Field: g.channelField()}) }

func (g *generator) sendOrClose() {
	field := g.channelField()
	send := ir.Instr{Op: ir.Send, Field: field, A: g.oneOrTwo()}
	g.emit(oneOf(g, send, send, ir.Instr{Op: ir.Close, Field: field}))
}

// choose emits a select of one or two cases, which may have a default or a timeout.
func (g *generator) choose() {
	ops := oneOf(g, [2]ir.Op{ir.Send, ir.Recv}, [2]ir.Op{ir.Send, ir.Recv}, [2]ir.Op{ir.TrySend, ir.TryRecv})
	in := ir.Instr{Op: ir.Select, Chosen: regTemp}
	for i := range 1 + g.IntN(2) {
		in.Cases = append(in.Cases, ir.Instr{Op: oneOf(g, ops[:]...), Field: g.channelField(), Index: ir.K(1), A: g.oneOrTwo(), Target: i + 1})
	}
	in.Field = in.Cases[0].Field
	if in.HasDefault() || g.coin() {
		in.Target = len(in.Cases) + 1
	}
	g.observe(in)
	g.observe(ir.Instr{Op: ir.Move, A: ir.R(regTemp)})
}

func (g *generator) waitOrWake() {
	if g.coin() {
		g.emit(ir.Instr{Op: oneOf(g, ir.Signal, ir.Broadcast), Field: fieldCond})
		return
	}
	g.emit(ir.Instr{Op: ir.Lock, Field: fieldMutex})
	g.emit(ir.Instr{Op: ir.CondEnter, Dst: regTemp, Field: fieldCond})
	g.emit(ir.Instr{Op: ir.Unlock, Field: fieldMutex})
	g.emit(ir.Instr{Op: ir.CondWait, Field: fieldCond, A: ir.R(regTemp)})
}

func (g *generator) useGroup() {
	if g.coin() {
		g.emit(ir.Instr{Op: ir.GroupWait, Field: fieldGroup})
		return
	}
	g.emit(ir.Instr{Op: ir.GroupAdd, Field: fieldGroup, A: ir.K(1)})
	g.inner()
	g.emit(ir.Instr{Op: ir.GroupDone, Field: fieldGroup})
}

func (g *generator) holdPermit() {
	g.emit(ir.Instr{Op: ir.TakePermit, Field: fieldSemaphore})
	g.observe(ir.Instr{Op: ir.Len, Field: fieldBuffered})
	g.emit(ir.Instr{Op: ir.ReturnPermit, Field: fieldSemaphore})
}
