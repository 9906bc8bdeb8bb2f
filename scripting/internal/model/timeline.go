package model

import (
	"fmt"
	"slices"
	"strings"

	"github.com/contentionlab/contentionlab/lab/explain"
	"github.com/contentionlab/contentionlab/scripting/internal/ir"
	"github.com/contentionlab/contentionlab/scripting/internal/primitive"
)

// maxSteps bounds a witness. A longer one keeps its start and its end.
const maxSteps = 1000

// A narrator puts a schedule into words.
type narrator struct {
	*schedule
	cycle   *Cycle
	steps   []explain.Step
	quoted  map[int]bool // the lines whose text a step has
	waiting []event      // the stores in buffers, oldest first
}

func (c *Cycle) narrate(s *schedule) []explain.Step {
	n := &narrator{schedule: s, cycle: c, steps: make([]explain.Step, 0, min(len(s.events), maxSteps)), quoted: map[int]bool{}}
	left := len(s.events) - maxSteps
	for i, e := range s.events {
		if left <= 0 || i < maxSteps/2 || i >= maxSteps/2+left {
			n.tell(e)
		} else if i == maxSteps/2 {
			n.steps = append(n.steps, explain.Step{Action: fmt.Sprintf("(%d steps left out)", left)})
		}
		switch e.kind {
		case buffered:
			n.waiting = append(n.waiting, e)
		case flushed:
			oldest := slices.IndexFunc(n.waiting, func(store event) bool { return store.thread == e.thread })
			n.waiting = slices.Delete(n.waiting, oldest, oldest+1)
		default:
		}
	}
	if left := s.privateEvents - maxPrivateEvents; left > 0 {
		n.steps = append(n.steps, explain.Step{Action: fmt.Sprintf("(%d steps on cells that are not shared were left out)", left)})
	}
	for _, t := range s.stuck() {
		n.add(t.index, t.instr().Line, explain.Step{Action: s.wait(t)})
	}
	return n.steps
}

func (n *narrator) tell(e event) {
	in := n.instrOf(e)
	if e.kind != flushed && n.cycle.line(in.Line).Number == 0 {
		return
	}
	step := explain.Step{Action: n.action(e, in), Buffered: e.kind == buffered || e.kind == flushed}
	if e.kind == flushed {
		step.Thread = e.thread + 1
		n.steps = append(n.steps, step)
		return
	}
	if in.Op == ir.Load && e.kind == ran {
		remark := n.bufferRemark(e)
		step.Action, step.Buffered = step.Action+remark, remark != ""
	}
	n.add(e.thread, in.Line, step)
}

func (n *narrator) add(thread, luaLine int, step explain.Step) {
	line := n.cycle.line(luaLine)
	if step.Thread, step.Line = thread+1, line.Number; !n.quoted[luaLine] {
		n.quoted[luaLine], step.Source = true, line.Text
	}
	n.steps = append(n.steps, step)
}

// bufferRemark says which buffered store a load sees, or misses.
func (n *narrator) bufferRemark(load event) (remark string) {
	for _, store := range n.waiting {
		switch {
		case store.cell != load.cell:
		case store.thread == load.thread:
			return ", from its own buffer"
		case store.a != load.result:
			field, _ := n.locate(store.cell)
			remark = fmt.Sprintf(", not thread %d's buffered %s", store.thread+1, ir.Spell(store.a, field.Bool))
		}
	}
	return remark
}

func (n *narrator) action(e event, in *ir.Instr) string {
	words := e.says
	switch {
	case e.kind == fails:
		return "fails: " + e.err.Error()
	case e.kind == buffered:
		words += ", into its buffer"
	case e.kind == flushed:
		words = "{cell} = {a} reaches memory"
	case in.Op == ir.Random:
		return fmt.Sprint("draws ", e.result)
	case in.Op == ir.Fence:
		return "passes a fence"
	case in.Op == ir.Sleep:
		return "sleeps"
	}
	field, index := n.locate(e.cell)
	if words == "" {
		words = primitive.Of(field.Kind).MethodFor(in.Op).Does
	}
	return primitive.Say(words, field, index, primitive.Values{A: e.a, B: e.b, Result: e.result})
}

// stuck returns the threads of a deadlock or an endless wait.
func (s *schedule) stuck() (threads []*thread) {
	for i := range s.threads {
		if t := &s.threads[i]; t.status != done && s.kind != explain.Failure {
			threads = append(threads, t)
		}
	}
	return threads
}

// wait says what a stuck thread does from here on.
func (s *schedule) wait(t *thread) string {
	in := t.instr()
	if t.status == looping || !in.Op.HasCell() {
		return "loops for ever"
	}
	field, index := s.locate(s.cellOf(t))
	if in.Op.Class() == ir.Sync && (s.choices(t.agent()) == 0 || s.kind == explain.Deadlock) {
		return primitive.Awaits(field, in.Op, index)
	}
	return "loops for ever on " + field.CellName(index)
}

// maxNamed bounds the threads that a fault's message names.
const maxNamed = 8

// message says what the schedule's fault is, and where.
func (c *Cycle) message(s *schedule) string {
	at := func(in *ir.Instr) string { return fmt.Sprintf("%s:%d: ", s.File, c.line(in.Line).Number) }
	switch {
	case s.verdict != nil && s.kind == explain.Failure:
		return at(s.verdict.instr()) + s.failure(s.verdict).Error()
	case s.verdict != nil:
		return at(s.verdict.instr()) + "the outcome function loops for ever"
	case s.kind == explain.Failure:
		last := s.events[len(s.events)-1]
		return at(s.instrOf(last)) + last.err.Error()
	}
	var parts []string
	for _, t := range s.stuck() {
		parts = append(parts, fmt.Sprintf("%sthread %d %s", at(t.instr()), t.index+1, s.wait(t)))
	}
	if len(parts) > maxNamed {
		parts = append(parts[:maxNamed], fmt.Sprintf("and %d more", len(parts)-maxNamed))
	}
	return strings.Join(parts, "\n")
}
