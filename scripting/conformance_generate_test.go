//go:build !race

package scripting

// This file writes the workloads of the conformance test. Constructors and methods
// come from package primitive's table. Only selects and waits on conditions are its own.

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/contentionlab/contentionlab/scripting/internal/ir"
	"github.com/contentionlab/contentionlab/scripting/internal/primitive"
)

// A specimen is a generated workload. It is tiny, so that the model finishes it
// at once, and so that a run meets most of its schedules. In its code a cell is
// written <name> or <name:index>, and conformance_script_test.go spells that out.
type specimen struct {
	fields []specimenField
	setup  string     // the body of the before hook
	actors [][]string // the lines of each
	copies int
}

type specimenField struct {
	name        string
	kind        ir.Kind
	constructor string
	length      int // 0 unless it is an array
}

func (s *specimen) threads() int { return len(s.actors) * s.copies }

// probeOrder puts each actor between a store and a load, as in the store-buffering
// test. Both loads can then miss both stores only if some actor has no barrier in it.
func (s *specimen) probeOrder() {
	s.fields = append(s.fields, specimenField{name: "x", constructor: "0"}, specimenField{name: "y", constructor: "0"})
	mine, other := "<x>", "<y>"
	for i, lines := range s.actors {
		s.actors[i] = slices.Concat([]string{mine + " = 1"}, lines, []string{"see(" + other + ")"})
		mine, other = other, mine
	}
}

// A specimenWriter makes specimens about one kind of field, from one stream of random numbers.
type specimenWriter struct {
	kind     ir.Kind
	random   *rand.Rand
	subjects []specimenField // the fields that statements act on
}

// Most faults of a primitive show with two threads and three calls. Chance would
// seldom write just those three, so interleavings and probes list every such case.

// interleavings returns, in a random order, a specimen for each way to put one
// call beside two calls in a row.
func (w *specimenWriter) interleavings() (all []*specimen) {
	methods := primitive.Of(w.kind).Methods
	for _, first := range methods {
		for _, second := range methods {
			for _, beside := range methods {
				all = append(all, w.withEachSetup([]primitive.Method{first, second}, []primitive.Method{beside})...)
			}
		}
	}
	return w.shuffled(all)
}

// probes returns, in a random order, a specimen that probes the ordering of each pair of calls.
func (w *specimenWriter) probes() (all []*specimen) {
	methods := primitive.Of(w.kind).Methods
	for i := range methods {
		for j := range i + 1 {
			all = append(all, w.withEachSetup(methods[i:i+1], methods[j:j+1])...)
		}
	}
	for _, s := range all {
		s.probeOrder()
	}
	return w.shuffled(all)
}

func (w *specimenWriter) shuffled(all []*specimen) []*specimen {
	w.random.Shuffle(len(all), func(i, j int) { all[i], all[j] = all[j], all[i] })
	return all
}

// withEachSetup returns specimens whose actors make the given calls on one cell: one
// in which the cell starts unused, and one for each call that before can make on it.
func (w *specimenWriter) withEachSetup(actors ...[]primitive.Method) (all []*specimen) {
	setups := []string{""}
	for _, method := range primitive.Of(w.kind).Methods {
		setups = append(setups, w.call("<p>", method))
	}
	for _, setup := range setups {
		s := &specimen{fields: []specimenField{w.field("p", w.kind)}, setup: setup, copies: 1}
		for _, calls := range actors {
			var lines []string
			for _, method := range calls {
				lines = append(lines, w.observedCall("<p>", method))
			}
			s.actors = append(s.actors, lines)
		}
		all = append(all, s)
	}
	return all
}

// mixtures returns specimens that may also have arrays, a field of another kind,
// branches, spin waits, fences, copies of an actor, or a third actor.
func (w *specimenWriter) mixtures(count int) (all []*specimen) {
	for range count {
		all = append(all, w.mixture())
	}
	return all
}

func (w *specimenWriter) mixture() *specimen {
	w.subjects = []specimenField{w.field("p", w.kind)}
	if w.oneIn(3) {
		w.subjects = append(w.subjects, w.field("q", ir.Kind(w.random.IntN(int(ir.NumKinds)))))
	}
	for i := range w.subjects {
		if w.oneIn(3) {
			w.subjects[i].length = 2
		}
	}
	s := &specimen{fields: w.subjects, copies: 1}
	for range w.random.IntN(3) {
		s.setup += w.setupStatement() + "; "
	}

	actors := 2
	switch w.random.IntN(6) {
	case 0:
		actors = 3
	case 1:
		actors = 1
		s.copies = 2 + w.random.IntN(2)
	}
	for range actors {
		var lines []string
		for range 1 + w.random.IntN(3) {
			lines = append(lines, w.statement())
		}
		s.actors = append(s.actors, lines)
	}
	if w.oneIn(4) {
		s.probeOrder()
	}
	return s
}

func (w *specimenWriter) oneIn(n int) bool { return w.random.IntN(n) == 0 }

func (w *specimenWriter) pick(options ...string) string { return options[w.random.IntN(len(options))] }

func (w *specimenWriter) field(name string, kind ir.Kind) specimenField {
	p := primitive.Of(kind)
	field := specimenField{name: name, kind: kind}
	switch {
	case p.Name == "":
		field.constructor = "0"
	case p.Argument == primitive.NoArgument:
		field.constructor = "lab." + p.Name + "()"
	case p.Argument == primitive.StartValue:
		field.constructor = "lab." + p.Name + "(0)"
	case p.Argument == primitive.Capacity, p.Argument == primitive.Permits, p.Argument == primitive.StartCount:
		field.constructor = "lab." + p.Name + "(" + w.pick("0", "1", "2") + ")"
	default:
		panic("the conformance test cannot declare a lab." + p.Name)
	}
	return field
}

// statement returns one line. Nothing pairs a lock with its unlock, so misuse,
// unlocks by other threads and deadlocks all come about by chance.
func (w *specimenWriter) statement() string {
	switch w.random.IntN(8) {
	case 0:
		return w.pick("lab.fence()", "lab.yield()", "lab.spin(20)", "see(lab.random(0, 1))")
	case 1:
		return fmt.Sprintf("while not (%s) do %s end", w.condition(), w.pick("", "lab.yield()"))
	case 2:
		return fmt.Sprintf("if %s then see(1); %s end", w.condition(), w.operation())
	default:
		return w.operation()
	}
}

// subject picks a field and one of its cells.
func (w *specimenWriter) subject(indices ...string) (field specimenField, cell string) {
	field = w.subjects[w.random.IntN(len(w.subjects))]
	if field.length == 0 {
		return field, "<" + field.name + ">"
	}
	return field, "<" + field.name + ":" + w.pick(indices...) + ">"
}

// The indices that actors use. The last depends on what the thread has seen.
var actorIndices = []string{"1", "1", "2", "id % 2 + 1", "seen % 2 + 1"}

// method picks one of a field's methods, if it has any.
func (w *specimenWriter) method(field specimenField) (method primitive.Method, ok bool) {
	methods := primitive.Of(field.kind).Methods
	if len(methods) == 0 {
		return method, false
	}
	return methods[w.random.IntN(len(methods))], true
}

func (w *specimenWriter) call(cell string, method primitive.Method) string {
	if method.Op == ir.CondWait {
		return "<mu>:lock(); " + cell + ":wait(<mu>); <mu>:unlock()"
	}
	args := make([]string, method.Args)
	for i := range args {
		args[i] = w.pick("0", "1", "2")
	}
	return fmt.Sprintf("%s:%s(%s)", cell, method.Name, strings.Join(args, ", "))
}

// operation returns one use of a cell.
func (w *specimenWriter) operation() string {
	field, cell := w.subject(actorIndices...)
	if field.kind == ir.Chan && w.oneIn(2) {
		return w.pick("see(#"+cell+")", w.selectOn(cell, cell))
	}
	method, hasMethods := w.method(field)
	if !hasMethods || field.kind.HoldsValue() && w.oneIn(4) {
		return fmt.Sprintf(w.pick("%s = id", "see(%s)", "lab.increment(%s)", "lab.increment(%s, 2)", "assert(%s ~= 2)"), cell)
	}
	return w.observedCall(cell, method)
}

// selectOn returns a select on some channels, with all that it returns made a part of the outcome.
func (w *specimenWriter) selectOn(cells ...string) string {
	var args []string
	for _, cell := range cells {
		args = append(args, w.pick(cell, "{ "+cell+", id }"))
	}
	call := "lab.select(" + strings.Join(args, ", ") + w.pick("", `, "default"`, `, "20us"`) + ")"
	return "do local case, v, ok = " + call + "; see(case); see(ok and v + 1 or v) end"
}

// selects returns specimens in which a select on two channels, or on one, meets other uses of them.
func (w *specimenWriter) selects(count int) (all []*specimen) {
	for range count {
		w.subjects = []specimenField{w.field("p", ir.Chan), w.field("q", ir.Chan)}
		aSelect := func() string { return w.selectOn([]string{"<p>", "<q>"}[w.random.IntN(3)/2:]...) }
		s := &specimen{fields: w.subjects, setup: w.pick("", w.setupStatement()), copies: 1}
		s.actors = [][]string{{aSelect()}, {w.pick(aSelect(), w.operation()), w.pick("", w.operation())}}
		if w.oneIn(3) {
			s.probeOrder()
		}
		all = append(all, s)
	}
	return all
}

// waits returns specimens in which threads wait on a condition for a count that others raise.
func (w *specimenWriter) waits(count int) (all []*specimen) {
	for range count {
		wake := w.pick("<p>:signal()", "<p>:broadcast()")
		waker := w.pick("<mu>:lock(); <n>:add(1); "+wake+"; <mu>:unlock()", "<mu>:lock(); <n>:add(1); <mu>:unlock(); "+wake, "<n>:add(1); "+wake)
		waiter := "<mu>:lock(); " + w.pick("if <n> == 0 then <p>:wait(<mu>); see(1) end", "while <n> == 0 do <p>:wait(<mu>); see(2) end") +
			"; see(<n>:add(1)); " + w.pick("", wake+";") + " <mu>:unlock()"
		if w.oneIn(3) { // the lock's cell is then not fixed
			waker = strings.ReplaceAll(waker, "<mu>", "<locks:1>")
			waiter = strings.ReplaceAll(waiter, "<mu>", "<locks:seen % 1 + 1>")
		}
		locks := w.field("locks", []ir.Kind{ir.Mutex, ir.RWMutex}[w.random.IntN(2)])
		locks.length = 1
		actors := [][]string{{waker}, {waiter}, {waiter}}[:2+w.random.IntN(2)]
		all = append(all, &specimen{fields: []specimenField{w.field("p", ir.CondVar), w.field("n", ir.Atomic), locks}, actors: actors, copies: 1})
	}
	return all
}

// observedCall returns a call, with all that it returns made a part of the outcome.
func (w *specimenWriter) observedCall(cell string, method primitive.Method) string {
	call := w.call(cell, method)
	switch {
	case method.Results() == 0:
		return call
	case method.Results() == 2:
		return "do local v, ok = " + call + "; see(ok and v + 1 or 0) end"
	case method.Bool:
		return "see(" + call + " and 1 or 0)"
	default:
		return "see(" + call + ")"
	}
}

// condition returns a test that another thread can make true, if the field allows for one.
func (w *specimenWriter) condition() string {
	field, cell := w.subject(actorIndices...)
	var tests []string
	if field.kind.HoldsValue() {
		tests = append(tests, cell+" ~= 0")
	}
	for _, method := range primitive.Of(field.kind).Methods {
		if method.Bool {
			tests = append(tests, w.call(cell, method))
		}
	}
	if len(tests) == 0 {
		return "id == 1"
	}
	return w.pick(tests...)
}

// setupStatement returns one use of a cell for the before hook. It may be one that fails there.
func (w *specimenWriter) setupStatement() string {
	field, cell := w.subject("1", "2")
	if method, ok := w.method(field); ok {
		return w.call(cell, method)
	}
	return cell + " = 1"
}
