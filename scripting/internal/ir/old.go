package ir

import (
	"fmt"
	"slices"
)

// Locked is the value, in a Start, of a lock that a writer holds.
const Locked = -1

// Misuse is the failure of Unlock, RUnlock, Send, TrySend or Close on a cell of the field.
func (f *Field) Misuse(op Op, index int64) error {
	name := f.CellName(index)
	switch op {
	case Unlock:
		return fmt.Errorf("unlock of %s, which is not locked", name)
	case RUnlock:
		return fmt.Errorf("runlock of %s, which is not locked for reading", name)
	case Close:
		return fmt.Errorf("close of %s, which is already closed", name)
	default:
		return fmt.Errorf("send on %s, which is closed", name)
	}
}

// Awaits says what a thread blocked in Lock, RLock, Send or Recv waits for.
func (f *Field) Awaits(op Op, index int64) string {
	verb := map[Op]string{Lock: "lock", RLock: "read-lock", Send: "send on", Recv: "receive from"}[op]
	return "waits to " + verb + " " + f.CellName(index)
}

// Recoded returns a start of the VM's with its locks as package primitive encodes them.
func (s Start) Recoded(p *Program) Start {
	s.Cells = slices.Clone(s.Cells)
	for field, f := range p.Fields {
		if f.Kind != Mutex && f.Kind != RWMutex {
			continue
		}
		s.Cells[field] = slices.Clone(s.Cells[field])
		for i, holders := range s.Cells[field] {
			s.Cells[field][i] = max(4*holders, -holders)
		}
	}
	return s
}
