package vm

// The list of the threads that are parked in one state, oldest first. All of these functions
// are called under the state's guard. A link is the pointer that leads to a waiter.

import "github.com/contentionlab/contentionlab/scripting/internal/ir"

// A waiter is a thread's place in the list of one state.
type waiter struct {
	op   *guardedOp // nil unless it is in the list
	next *waiter
}

// A match is a waiter, and the position of the case of its operation that was looked for.
type match struct {
	link     **waiter // nil if there is no such waiter
	position int
}

// park adds a waiter to the end of a list.
//
//go:norace
func park(list **waiter, w *waiter, op *guardedOp) {
	*w = waiter{op: op}
	*linkTo(list, nil) = w
}

// unpark takes a waiter off its list, and returns the operation that it waited in.
//
//go:norace
func unpark(link **waiter) *guardedOp {
	w := *link
	op := w.op
	*link = w.next
	w.op = nil
	return op
}

// linkTo returns the link to a waiter that is in a list. The link to nil is the end of the list.
//
//go:norace
func linkTo(link **waiter, w *waiter) **waiter {
	for *link != w {
		link = &(*link).next
	}
	return link
}

// findWaiter returns the first waiter, from a link on, that waits to perform an operation on a cell.
// It reads the waiter's registers, which do not change in a state while it is parked there.
//
//go:norace
func findWaiter(link **waiter, state int, cell *int64, op ir.Op) match {
	for ; *link != nil; link = &(*link).next {
		cases := (*link).op.cases
		for i := range cases {
			if cases[i].op == op && cases[i].cellIn(state) == cell {
				return match{link, i}
			}
		}
	}
	return match{}
}

// wake ends the oldest wait on a condition, or all of them.
//
//go:norace
func wake(link **waiter, state int, cell *int64, all bool) {
	for {
		link = findWaiter(link, state, cell, ir.CondWait).link
		if link == nil {
			return
		}
		unpark(link)
		if !all {
			return
		}
	}
}
