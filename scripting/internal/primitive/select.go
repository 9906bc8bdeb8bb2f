package primitive

// This file has what is particular to lab.select. Each of its cases is an operation
// on a channel, which has its meaning in channel.go.
//
// A select in Go has its cases fixed in the code, and reflect.Select costs several
// times as much. But Go passes quickly over a nil channel. So a script's select runs
// as the smallest of a few fixed ones that has room for it, with the spare cases nil.

import (
	"reflect"
	"slices"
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

// A GoSelect runs one select of one thread.
type GoSelect struct {
	// slots has the receives, and from firstSend on the sends.
	slots     []selectSlot
	firstSend int
	slotOf    []int // for each case
	// run returns the slot that it took, or -1.
	run func(slots []selectSlot, mayWait bool, timeout <-chan time.Time) (slot int, v int64, ok bool)
}

type selectSlot struct {
	*GoChannel
	value    *int64 // to send
	position int    // among the cases
}

// NoCase is what a select chooses when it gives up.
const NoCase = -1

// NewGoSelect prepares a select. Each case must be Set before it runs.
func NewGoSelect(cases []ir.Instr) *GoSelect {
	sends := 0
	for i := range cases {
		sends += int(ir.Bit(cases[i].Op.Sends()))
	}
	receives := len(cases) - sends
	s := &GoSelect{}
	s.run = s.runReflected
	for _, fixed := range fixedSelects {
		if receives <= fixed.receives && sends <= fixed.sends {
			receives, sends, s.run = fixed.receives, fixed.sends, fixed.run
			break
		}
	}
	s.firstSend = receives
	s.slots = slices.Repeat([]selectSlot{{GoChannel: new(GoChannel), value: new(int64)}}, receives+sends)

	nextSlot := map[bool]int{false: 0, true: s.firstSend} // by whether a case sends
	for i := range cases {
		slot := nextSlot[cases[i].Op.Sends()]
		nextSlot[cases[i].Op.Sends()]++
		s.slotOf = append(s.slotOf, slot)
		s.slots[slot].position = i
	}
	return s
}

// Set gives a case its channel, and the place of the value to send.
func (s *GoSelect) Set(position int, cell unsafe.Pointer, value *int64) {
	slot := &s.slots[s.slotOf[position]]
	slot.GoChannel = (*GoChannel)(cell)
	slot.value = value
}

// Run performs the select, and returns the position of the case that it took. It waits if
// mayWait is set, but only until timeout is ready, which may be nil. The status is Misused
// if that case sends on a closed channel.
func (s *GoSelect) Run(mayWait bool, timeout <-chan time.Time) (position int, v int64, ok bool, status Status) {
	status = Misused
	if s.firstSend < len(s.slots) { // only a send can panic
		defer func() {
			if status == Misused {
				_ = recover()
				position = s.closedSend()
			}
		}()
	}
	slot, v, ok := s.run(s.slots, mayWait, timeout)
	if slot < 0 {
		return NoCase, 0, false, Done
	}
	return s.slots[slot].position, v, ok, Done
}

// closedSend returns the first case that sends on a closed channel.
func (s *GoSelect) closedSend() int {
	for _, slot := range s.slots[s.firstSend:] {
		if slot.closed.Load() {
			return slot.position
		}
	}
	panic("primitive: a select has panicked, but sends on no closed channel")
}

func (s *GoSelect) runReflected(slots []selectSlot, mayWait bool, timeout <-chan time.Time) (slot int, v int64, ok bool) {
	cases := make([]reflect.SelectCase, len(slots), len(slots)+1)
	for i, c := range slots {
		cases[i] = reflect.SelectCase{Dir: reflect.SelectRecv, Chan: reflect.ValueOf(c.c)}
		if i >= s.firstSend {
			cases[i].Dir, cases[i].Send = reflect.SelectSend, reflect.ValueOf(*c.value)
		}
	}
	givingUp := reflect.SelectCase{Dir: reflect.SelectDefault}
	if mayWait {
		givingUp = reflect.SelectCase{Dir: reflect.SelectRecv, Chan: reflect.ValueOf(timeout)}
	}
	slot, received, ok := reflect.Select(append(cases, givingUp))
	switch {
	case slot == len(cases):
		return -1, 0, false
	case ok:
		return slot, received.Int(), true
	default:
		return slot, 0, false
	}
}
