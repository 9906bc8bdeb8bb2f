package primitive

import (
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"testing"
	"time"
	"unsafe"

	"github.com/contentionlab/contentionlab/scripting/internal/ir"
)

func TestEveryKindAndOperationHasAHome(t *testing.T) {
	var implemented ir.OpSet
	for kind := range ir.NumKinds {
		p := Of(kind)
		if p == nil {
			t.Fatalf("kind %d is not listed", kind)
		}
		if !kind.HoldsValue() && (p.Step == nil || p.MayOnlyRead == nil || p.Runtime == nil) {
			t.Errorf("lab.%s lacks a Step, a MayOnlyRead or a Runtime", p.Name)
		}
		for _, m := range slices.Concat(p.Methods, p.Unnamed) {
			implemented = implemented.With(m.Op)
			if kind.HoldsValue() != (m.Op.Class() == ir.Access) || !kind.HoldsValue() && m.Does == "" {
				t.Errorf("lab.%s:%s is of the wrong class, or has no words", p.Name, m.Name)
			}
		}
	}
	for op := range ir.NumOps {
		if op.HasCell() && op != ir.Select && !implemented.Has(op) {
			t.Errorf("no method compiles to %v", op)
		}
	}
}

// A cellState is a cell as Step knows it.
type cellState struct {
	word   int64
	queued []int64
}

// A returned is what a call came to.
type returned struct {
	v      int64
	ok     bool
	status Status
}

// call takes all the steps of one call on a thread that is alone. It changes the state only if the call is Done.
func (c *cellState) call(t *testing.T, p *Primitive, view View) returned {
	view.Word, view.Queued = c.word, len(c.queued)
	move := p.Step(view)
	for move.Kind == Continues {
		view.Word, view.Phase = move.Word, move.Phase
		move = p.Step(view)
	}
	if (move.OnlyReads || move.GivesUp != "") && !p.MayOnlyRead(view.Op, view.Used, true) {
		t.Errorf("%v of lab.%s only reads, which MayOnlyRead denies", view.Op, p.Name)
	}
	switch move.Kind {
	case Completes:
		c.word = move.Word
	case Enqueues:
		c.queued = append(c.queued, move.Item)
	case Dequeues:
		move.Result, move.OK = c.queued[0], true
		c.queued = c.queued[1:]
	case Fails:
		return returned{status: Misused}
	default:
		return returned{status: doneOr(move.GivesUp != "", MustWait)}
	}
	return returned{move.Result * ir.Bit(view.Op.HasDst()), move.OK, Done}
}

func newCell(p *Primitive, f *ir.Field) unsafe.Pointer {
	layout := p.Runtime.Layout(f)
	cell := unsafe.Pointer(unsafe.SliceData(make([]int64, layout.Size/8)))
	if layout.Allocate != nil {
		cell = layout.Allocate(1)
	}
	p.Runtime.Reset(cell, f, 0, nil)
	return cell
}

func TestOneThreadGetsWhatStepSays(t *testing.T) {
	for kind := range ir.NumKinds {
		for seed := range uint64(100) {
			if !kind.HoldsValue() {
				compareWithStep(t, kind, rand.New(rand.NewPCG(seed, 0)))
			}
		}
	}
}

// compareWithStep makes random calls on a cell of the Runtime, on a bare word, and by Step.
func compareWithStep(t *testing.T, kind ir.Kind, random *rand.Rand) {
	p, f := Of(kind), &ir.Field{Name: "x", Kind: kind, Len: 1}
	if p.Argument == Capacity || p.Argument == Permits {
		f.Capacity = random.IntN(3)
	}
	used := []ir.OpSet{0, ^ir.OpSet(0)}[random.IntN(2)] // with and without the inner steps
	cell := newCell(p, f)
	var state cellState
	// A thread that began to wait on a condition could make no other call.
	methods := slices.DeleteFunc(slices.Concat(p.Methods, p.Unnamed), func(m Method) bool { return m.Op == ir.CondEnter })
	for range 30 {
		m := methods[random.IntN(len(methods))]
		arg, word := random.Int64N(3), state.word
		want := state.call(t, p, View{Field: f, Op: m.Op, A: arg, Used: used})
		if want.status == MustWait && m.Awaits == "" || want.status == Misused && m.Misuse == "" {
			t.Fatalf("lab.%s:%s has no words for status %d", p.Name, m.Name, want.status)
		}
		var got returned
		got.v, got.ok, got.status = p.Runtime.Try(m.Op, cell, arg)
		if got != want {
			t.Fatalf("lab.%s:%s on word %d gives %+v, but Step gives %+v", p.Name, m.Name, word, got, want)
		}
		if p.Pollable {
			got.v, got.ok, got.status = p.TryWord(f, m.Op, &word, arg)
			if got != want || want.status == Done && word != state.word {
				t.Fatalf("lab.%s:%s on a bare word gives %+v, but Step gives %+v", p.Name, m.Name, got, want)
			}
		}
		saved, queued := p.Runtime.Save(cell, f)
		if saved != state.word || !slices.Equal(queued, state.queued) {
			t.Fatalf("after lab.%s:%s the cell is %d %v, but Step has %+v", p.Name, m.Name, saved, queued, state)
		}
		if random.IntN(4) == 0 {
			p.Runtime.Reset(cell, f, saved, queued)
		}
	}
}

// A thread may be preempted between taking Go's lock and noting that it has.
func TestUnlockWaitsForALockThatIsHalfTaken(t *testing.T) {
	m, writer, reader := new(GoMutex), new(GoRWMutex), new(GoRWMutex)
	m.Lock()
	writer.Lock()
	reader.RLock()
	for _, c := range []struct {
		kind  ir.Kind
		op    ir.Op
		cell  unsafe.Pointer
		count *int32
		held  int32
	}{
		{ir.Mutex, ir.Unlock, unsafe.Pointer(m), &m.held, 1},
		{ir.RWMutex, ir.Unlock, unsafe.Pointer(writer), &writer.holders, writerHolds},
		{ir.RWMutex, ir.RUnlock, unsafe.Pointer(reader), &reader.holders, 1},
	} {
		result := make(chan Status)
		go func() {
			_, _, status := Of(c.kind).Runtime.Try(c.op, c.cell, 0)
			result <- status
		}()
		select {
		case <-result:
			t.Fatalf("%v of lab.%s ended while the lock was half taken", c.op, Of(c.kind).Name)
		case <-time.After(10 * time.Millisecond):
		}
		atomic.StoreInt32(c.count, c.held)
		if <-result != Done {
			t.Errorf("%v of lab.%s is called a misuse", c.op, Of(c.kind).Name)
		}
	}
}
