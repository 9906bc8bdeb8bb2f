package primitive

// This file has what is particular to lab.select. Each of its cases is an operation
// on a channel, which has its meaning in channel.go.
//
// A select in Go has its cases fixed in the code, and reflect.Select costs several
// times as much. But Go passes quickly over a nil channel. So a script's select runs
// as the smallest of a few fixed ones that has room for it, with the spare cases nil.

import (
	"reflect"
	"strings"
	"time"
	"unsafe"

	"github.com/contentionlab/contentionlab/scripting/internal/ir"
)

// SelectAwaits says what a thread that is blocked in a select does. indexes has that of each case's cell.
func SelectAwaits(fields []ir.Field, in *ir.Instr, indexes []int64) string {
	var waits []string
	for position := range in.Cases {
		c := &in.Cases[position]
		waits = append(waits, strings.TrimPrefix(Awaits(&fields[c.Field], c.Op, indexes[position]), "waits "))
	}
	return "waits " + strings.Join(waits, " or ")
}

// The most receives and sends that the fixed selects have.
const (
	fewReceives, fewSends   = 2, 1
	someReceives, someSends = 4, 2
	manyReceives, manySends = 8, 8
)

// A GoSelect runs one select of one thread. Its cases are numbered as the instruction has them.
type GoSelect struct {
	// channels has the receives, and from firstSend on the sends. values is what those send.
	channels  []chan int64
	values    []int64
	firstSend int
	slots     []int        // for each case, its position in channels
	cases     []int        // the inverse
	cells     []*goChannel // for each case
}

// NoCase is what a select chooses when it gives up.
const NoCase = -1

// NewGoSelect prepares a select. Each case must be Set before it runs.
func NewGoSelect(cases []ir.Instr) *GoSelect {
	sends := 0
	for i := range cases {
		sends += int(ir.Bit(cases[i].Op.Sends()))
	}
	s := &GoSelect{cells: make([]*goChannel, len(cases))}
	switch receives := len(cases) - sends; {
	case receives <= fewReceives && sends <= fewSends:
		s.firstSend, sends = fewReceives, fewSends
	case receives <= someReceives && sends <= someSends:
		s.firstSend, sends = someReceives, someSends
	default:
		s.firstSend, sends = max(receives, manyReceives), max(sends, manySends)
	}
	s.channels = make([]chan int64, s.firstSend+sends)
	s.values = make([]int64, len(s.channels))
	s.cases = make([]int, len(s.channels))

	nextSlot := map[bool]int{false: 0, true: s.firstSend} // by whether a case sends
	for i := range cases {
		slot := nextSlot[cases[i].Op.Sends()]
		nextSlot[cases[i].Op.Sends()]++
		s.slots = append(s.slots, slot)
		s.cases[slot] = i
	}
	return s
}

// Set gives a case its channel, and the value to send.
func (s *GoSelect) Set(position int, cell unsafe.Pointer, value int64) {
	c := (*goChannel)(cell)
	slot := s.slots[position]
	if s.channels[slot] != c.c { // a store of a pointer is dear while the collector runs
		s.cells[position] = c
		s.channels[slot] = c.c
	}
	s.values[slot] = value
}

// Run performs the select. It waits if mayWait is set, but only until timeout is ready,
// which may be nil. The status is Misused if the chosen case sends on a closed channel.
func (s *GoSelect) Run(mayWait bool, timeout <-chan time.Time) (chosen int, v int64, ok bool, status Status) {
	defer func() {
		if status == MustWait { // the select has panicked
			_ = recover()
			chosen, status = s.closedSend(), Misused
		}
	}()
	status = MustWait
	var slot int
	switch size := len(s.channels); {
	case size == fewReceives+fewSends:
		slot, v, ok = s.runFew(mayWait, timeout)
	case size == someReceives+someSends:
		slot, v, ok = s.runSome(mayWait, timeout)
	case size == manyReceives+manySends && mayWait:
		slot, v, ok = s.waitMany(timeout)
	case size == manyReceives+manySends:
		slot, v, ok = s.tryMany()
	default:
		slot, v, ok = s.runReflected(mayWait, timeout)
	}
	if slot == NoCase {
		return NoCase, 0, false, Done
	}
	return s.cases[slot], v, ok, Done
}

// closedSend returns the first case that sends on a closed channel.
func (s *GoSelect) closedSend() int {
	for position, slot := range s.slots {
		if slot >= s.firstSend && s.cells[position].closed.Load() {
			return position
		}
	}
	panic("primitive: a select has panicked, but sends on no closed channel")
}

// UnblockSelect lets a thread out of a select, by being the other side of one of its cases.
//
//go:norace
func UnblockSelect(op ir.Op, cell unsafe.Pointer) {
	c := (*goChannel)(cell)
	switch {
	case c.closed.Load():
	case op.Sends():
		c.receive(nil)
	default:
		c.send(0, nil)
	}
}

func (s *GoSelect) runReflected(mayWait bool, timeout <-chan time.Time) (slot int, v int64, ok bool) {
	cases := make([]reflect.SelectCase, len(s.channels), len(s.channels)+1)
	for i, c := range s.channels {
		cases[i] = reflect.SelectCase{Dir: reflect.SelectRecv, Chan: reflect.ValueOf(c)}
		if i >= s.firstSend {
			cases[i].Dir, cases[i].Send = reflect.SelectSend, reflect.ValueOf(s.values[i])
		}
	}
	givingUp := reflect.SelectCase{Dir: reflect.SelectDefault}
	if mayWait {
		givingUp = reflect.SelectCase{Dir: reflect.SelectRecv, Chan: reflect.ValueOf(timeout)}
	}
	slot, received, ok := reflect.Select(append(cases, givingUp))
	switch {
	case slot == len(cases):
		return NoCase, 0, false
	case ok:
		return slot, received.Int(), true
	default:
		return slot, 0, false
	}
}
