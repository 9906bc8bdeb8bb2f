package model

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/contentionlab/contentionlab/lab/explain"
	"github.com/contentionlab/contentionlab/scripting/internal/ir"
	"github.com/contentionlab/contentionlab/scripting/internal/primitive"
)

// These keep what is shown to a size that someone might read.
const (
	maxTimelineSteps = 1000 // a longer timeline keeps its start and its end
	maxNamedThreads  = 8    // in the message of a fault
)

// A narrator puts a schedule into words.
type narrator struct {
	*schedule
	cycle  *Cycle
	steps  []explain.Step
	quoted map[int]bool // the lines whose text some step has already
}

// narrate returns the steps of a schedule's timeline.
func (c *Cycle) narrate(s *schedule) []explain.Step {
	n := &narrator{schedule: s, cycle: c, quoted: map[int]bool{}}
	n.steps = make([]explain.Step, 0, min(len(s.events), maxTimelineSteps))

	const gapStart = maxTimelineSteps / 2
	gapLength := max(0, len(s.events)-maxTimelineSteps)
	for i, e := range s.events {
		if s.isLivelock() && i == s.lapStart {
			n.addRemark("(the steps from here on can repeat for ever)")
		}
		switch {
		case i < gapStart || i >= gapStart+gapLength:
			n.addEvent(e)
		case i == gapStart:
			n.addRemark(fmt.Sprintf("(%d steps left out)", gapLength))
		}
	}
	if s.omittedEvents > 0 {
		n.addRemark(fmt.Sprintf("(%d steps on cells that are not shared were left out)", s.omittedEvents))
	}
	for _, t := range s.stuckThreads() {
		if !s.takesPartInLap(t) {
			n.addStep(t.index, t.instr(), explain.Step{Action: s.describeStuck(t)})
		}
	}
	return n.steps
}

func (n *narrator) addRemark(text string) { n.steps = append(n.steps, explain.Step{Action: text}) }

func (n *narrator) addEvent(e event) {
	if e.kind == completed { // the thread is elsewhere in its code by now, so the step has no line
		n.steps = append(n.steps, explain.Step{Thread: e.thread + 1, Action: n.describe(e), Buffered: true})
		return
	}
	in := n.instrOf(e)
	if n.cycle.line(in.Line).Number != 0 {
		n.addStep(e.thread, in, explain.Step{Action: n.describe(e) + e.remark, Buffered: e.remark != "", Racing: e.racing})
	}
}

// addStep adds a step of a thread at an instruction.
func (n *narrator) addStep(thread int, in *ir.Instr, step explain.Step) {
	step.Thread = thread + 1
	step.Line, step.Source = n.quote(in.Line)
	for i, call := range in.Calls {
		// A call says nothing new if what follows is on its own line, as a short closure is.
		next := in.Line
		if i+1 < len(in.Calls) {
			next = in.Calls[i+1].Line
		}
		if call.Line != next && n.cycle.line(call.Line).Number != 0 {
			line, source := n.quote(call.Line)
			step.Calls = append(step.Calls, explain.Call{Line: line, Source: source})
		}
	}
	n.steps = append(n.steps, step)
}

// quote returns the number by which users know a line of the program, and the first time also its text.
func (n *narrator) quote(programLine int) (number int, text string) {
	line := n.cycle.line(programLine)
	if n.quoted[programLine] {
		return line.Number, ""
	}
	n.quoted[programLine] = true
	return line.Number, line.Text
}

// describe says what an event does.
func (s *schedule) describe(e event) string {
	if e.kind == failure {
		return "fails: " + e.words
	}
	if e.cell != anyCell {
		field, index := s.locate(e.cell)
		words := e.words
		if words == "" {
			words = primitive.Of(field.Kind).MethodFor(cmp.Or(e.op, s.instrOf(e)).Op).Does
		}
		return primitive.Say(words, field, index, primitive.Values{A: e.a, B: e.b, Result: e.result})
	}
	switch in := s.instrOf(e); in.Op {
	case ir.Random:
		return fmt.Sprint("draws ", e.result)
	case ir.Fence:
		return "passes " + fenceName(in.Order)
	case ir.Sleep:
		return "sleeps"
	default:
		panic(unknownOp(in))
	}
}

func fenceName(order ir.Order) string {
	switch order {
	case ir.SeqCst:
		return "a fence"
	case ir.Release, ir.StoreStore:
		return fmt.Sprintf("a %s fence", order)
	default:
		return fmt.Sprintf("an %s fence", order)
	}
}

// stuckThreads returns the threads that a deadlock, an endless wait or a livelock keeps from ending.
func (s *schedule) stuckThreads() (stuck []*thread) {
	if s.finding.kind == explain.Failure || s.finding.kind == raceKind {
		return nil
	}
	for i := range s.threads {
		if t := &s.threads[i]; t.status != done {
			stuck = append(stuck, t)
		}
	}
	return stuck
}

func (s *schedule) takesPartInLap(t *thread) bool { return s.isLivelock() && s.goesRound[t.index] }

// describeStuck says what a stuck thread does from here on.
func (s *schedule) describeStuck(t *thread) string {
	if s.takesPartInLap(t) {
		return "keeps going round its loop"
	}
	in := t.instr()
	if t.status == diverged || !in.Op.HasCell() {
		return "loops for ever"
	}
	if in.Op == ir.Select {
		return s.describeSelect(t)
	}
	field, index := s.locate(s.cellOf(t))
	if in.Op.Class() == ir.Sync && s.choices(t) == 0 {
		return primitive.Awaits(field, in.Op, index)
	}
	return "loops for ever on " + field.CellName(index)
}

func (s *schedule) describeSelect(t *thread) string {
	if s.choices(t) > 0 {
		return "loops for ever on a select"
	}
	var indexes []int64
	for op := range t.instr().Operations {
		indexes = append(indexes, t.value(op.Index))
	}
	return primitive.SelectAwaits(s.Fields, t.instr(), indexes)
}

// faultMessage says what goes wrong in a schedule, and where.
func (c *Cycle) faultMessage(s *schedule) string {
	place := func(in *ir.Instr) string { return fmt.Sprintf("%s:%d: ", s.File, c.line(in.Line).Number) }
	if t := s.outcomeThread; t != nil {
		if t.status == failed {
			return place(t.instr()) + s.failureOf(t).Error()
		}
		return place(t.instr()) + "the outcome function loops for ever"
	}
	if s.finding.kind == explain.Failure {
		failed := s.events[slices.IndexFunc(s.events, func(e event) bool { return e.kind == failure })]
		return place(s.instrOf(failed)) + failed.words
	}

	var lines []string
	for _, t := range s.stuckThreads() {
		lines = append(lines, fmt.Sprintf("%sthread %d %s", place(t.instr()), t.index+1, s.describeStuck(t)))
	}
	if unnamed := len(lines) - maxNamedThreads; unnamed > 0 {
		lines = append(lines[:maxNamedThreads], fmt.Sprintf("and %d more", unnamed))
	}
	return strings.Join(lines, "\n")
}
