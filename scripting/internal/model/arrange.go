package model

// The order of a trace is whichever the search happened to try first. It may switch
// threads at every step, and leave accesses pending for no reason. An arranger puts the
// same events in an order that gives the same values and that people can read.
//
// Each event becomes a task, and the memory says what it depends on. A task must follow
// the earlier steps of its thread, and keep its place among conflicting accesses to its
// cell: a read comes after the write that it saw and before the next write. Any order that
// respects those is equivalent to the trace. A task may also have one that it should
// follow: an earlier access of its thread, which was still pending in the trace.
//
// The order is a topological sort, depth first. To place a task, first place what it
// follows. Having placed one, go on with its thread for as long as possible, so that the
// timeline has few switches. Where tasks wait for each other in a cycle, one "should" in
// that cycle is dropped. There is always one, since the trace itself respects every "must".
// So a timeline shows a reordering only where its values cannot come about without.

import "slices"

// noTask stands for no event of the trace. It is what slices.IndexFunc returns for none.
const noTask = -1

// An arranger orders the events of a trace. A task is known by its event's position there.
type arranger struct {
	machine *machine
	trace   []event
	// goals, if there are any, are the events to which all others in the timeline must lead: a
	// failure, or the two accesses of a race.
	goals []int
	// last is the failure with which the timeline ends, or noTask.
	last   int
	tasks  []task // for each event
	placed []int  // the order so far

	// These describe the part of the trace that has been added so far.
	lastTask      []int // of each thread
	lastImmediate []int // of each thread
	lastWrite     map[cell]int
	readers       map[version][]int
}

type task struct {
	mustFollow   []int
	shouldFollow int
	next         int  // in its thread
	waiting      bool // it is to be placed, and has not been yet
	onPath       bool // place is working on what it follows
}

// A version is a value of a cell, named by the task that wrote it, or noTask for the first.
type version struct {
	cell   cell
	writer int
}

func newArranger(m *machine, trace []event) *arranger {
	return &arranger{
		machine:       m,
		trace:         trace,
		last:          noTask,
		tasks:         slices.Repeat([]task{{shouldFollow: noTask, next: noTask}}, len(trace)),
		lastTask:      slices.Repeat([]int{noTask}, len(m.threads)),
		lastImmediate: slices.Repeat([]int{noTask}, len(m.threads)),
		lastWrite:     map[cell]int{},
		readers:       map[version][]int{},
	}
}

// A memory calls the following methods as it goes through the trace in order.

// addTask makes an event a task, which follows its thread's last immediate one.
func (a *arranger) addTask(i int) {
	thread := a.trace[i].thread
	a.tasks[i].waiting = true
	a.mustFollow(i, a.lastImmediate[thread])
	if previous := a.lastTask[thread]; previous != noTask {
		a.tasks[previous].next = i
	}
	a.lastTask[thread] = i
}

// addImmediate adds a task that all later ones of its thread must follow.
func (a *arranger) addImmediate(i int) {
	a.addTask(i)
	a.lastImmediate[a.trace[i].thread] = i
	if a.trace[i].kind == handedOver { // the receiver must have arrived
		receiver := a.trace[i+1].thread
		a.mustFollow(i, a.lastImmediate[receiver])
	}
}

func (a *arranger) mustFollow(i, earlier int) {
	if earlier != noTask {
		a.tasks[i].mustFollow = append(a.tasks[i].mustFollow, earlier)
	}
}

func (a *arranger) shouldFollow(i, earlier int) { a.tasks[i].shouldFollow = earlier }

// addAccess notes that a task uses its event's cell in main memory, if it has a cell.
func (a *arranger) addAccess(i int) {
	e := a.trace[i]
	for _, c := range e.otherCells {
		read := a.currentVersion(c)
		a.mustFollow(i, read.writer)
		a.readers[read] = append(a.readers[read], i)
	}
	switch {
	case e.otherCells != nil:
	case e.cell == anyCell:
	case e.onlyReads:
		writer := a.currentVersion(e.cell).writer
		a.mustFollow(i, writer)
		a.addRead(i, writer)
	default:
		a.addWrite(i, e.cell)
	}
}

// addRead notes that a task reads what another wrote, and so comes before that is overwritten.
func (a *arranger) addRead(i, writer int) {
	read := version{cell: a.trace[i].cell, writer: writer}
	a.readers[read] = append(a.readers[read], i)
}

// addWrite notes that a task's value reaches a cell in main memory.
func (a *arranger) addWrite(i int, c cell) {
	old := a.currentVersion(c)
	for _, reader := range a.readers[old] {
		a.mustFollow(i, reader)
	}
	a.mustFollow(i, old.writer)
	a.lastWrite[c] = i
}

func (a *arranger) currentVersion(c cell) version {
	if writer, ok := a.lastWrite[c]; ok {
		return version{cell: c, writer: writer}
	}
	return version{cell: c, writer: noTask}
}

// order returns the tasks in the order in which to show them. If there are goals, it
// returns only those that lead to them.
func (a *arranger) order() []int {
	if len(a.goals) > 0 {
		a.dropAllButCauses()
	}
	a.placed = make([]int, 0, len(a.tasks))
	for i := range a.tasks {
		a.place(i)
	}
	return a.placed
}

// events returns the events of the tasks that order returns.
func (a *arranger) events() []event {
	var events []event
	for _, i := range a.order() {
		events = append(events, a.trace[i])
	}
	return events
}

func (a *arranger) dropAllButCauses() {
	isCause := make([]bool, len(a.tasks))
	for queue := slices.Clone(a.goals); len(queue) > 0; queue = queue[1:] {
		i := queue[0]
		if i == noTask || isCause[i] {
			continue
		}
		isCause[i] = true
		queue = append(queue, a.tasks[i].mustFollow...)
		queue = append(queue, a.tasks[i].shouldFollow)
	}
	for i := range a.tasks {
		a.tasks[i].waiting = isCause[i]
	}
}

func (a *arranger) isWaiting(i int) bool { return i != noTask && a.tasks[i].waiting }

// place places a task, after all that it follows. In its path, each task waits for the next.
func (a *arranger) place(first int) {
	path := []int{first}
	for len(path) > 0 {
		if a.last != noTask && !a.isWaiting(a.last) {
			return // nothing comes after the failure
		}
		i := path[len(path)-1]
		if !a.isWaiting(i) {
			path = path[:len(path)-1]
			continue
		}
		a.tasks[i].onPath = true
		blocker := a.blocker(i)
		switch {
		case blocker == noTask:
			a.placeTurn(i)
		case a.tasks[blocker].onPath:
			path = a.breakCycle(path, slices.Index(path, blocker))
		default:
			path = append(path, blocker)
		}
	}
}

// blocker returns a task that i must or should follow and that is still waiting, or noTask.
func (a *arranger) blocker(i int) int {
	t := &a.tasks[i]
	for len(t.mustFollow) > 0 && !a.isWaiting(t.mustFollow[0]) {
		t.mustFollow = t.mustFollow[1:]
	}
	switch {
	case len(t.mustFollow) > 0:
		return t.mustFollow[0]
	case a.isWaiting(t.shouldFollow):
		return t.shouldFollow
	default:
		return noTask
	}
}

// placeTurn places a task that nothing blocks, and then its thread's next ones until one is blocked.
func (a *arranger) placeTurn(i int) {
	for ; a.isWaiting(i); i = a.tasks[i].next {
		blocker := a.blocker(i)
		if blocker != noTask {
			return
		}
		a.emit(i)
	}
}

func (a *arranger) emit(i int) {
	a.tasks[i].waiting = false
	kind := a.trace[i].kind
	// Another failure than the goal would have ended the run. So its thread has not got there yet.
	if kind == failure && !slices.Contains(a.goals, i) {
		return
	}
	a.placed = append(a.placed, i)
	if kind == handedOver { // the two sides are one step
		a.emit(i + 1)
	}
}

// breakCycle is given a path whose tasks from start on wait for each other. It lets one of
// them overtake the task that it only should follow, and returns the path up to that one.
func (a *arranger) breakCycle(path []int, start int) []int {
	end := start + a.chooseOvertaker(path[start:]) + 1
	overtaker := path[end-1]
	a.tasks[overtaker].shouldFollow = noTask
	for _, i := range path[end:] {
		a.tasks[i].onPath = false
	}
	return path[:end]
}

// chooseOvertaker returns the position in a cycle of a task that no "must" holds up. It
// begins looking at a shared access that wants to overtake, because a private one that went
// ahead by itself would show a reordering that explains nothing.
func (a *arranger) chooseOvertaker(cycle []int) int {
	shared := slices.IndexFunc(cycle, func(i int) bool {
		return a.tasks[i].shouldFollow != noTask && !a.machine.isPrivate(a.trace[i])
	})
	for offset := range cycle {
		position := (max(shared, 0) + offset) % len(cycle)
		t := &a.tasks[cycle[position]]
		if !t.waiting || len(t.mustFollow) == 0 {
			return position
		}
	}
	panic("model: a trace contradicts its own dependencies")
}
