package timeline

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/contentionlab/contentionlab/internal/base/display"
	"github.com/contentionlab/contentionlab/internal/gotest/patch/protocol"
)

// A phrase is the words for an operation. Each verb is followed by the operand's name, or by noun if it has none.
type phrase struct{ does, toDo, noun string }

var phrases = map[protocol.Op]phrase{
	protocol.OpLock:           {"locks", "lock", "the mutex"},
	protocol.OpTryLock:        {"locks", "try to lock", "the mutex"},
	protocol.OpUnlock:         {"unlocks", "unlock", "the mutex"},
	protocol.OpRLock:          {"read-locks", "read-lock", "the mutex"},
	protocol.OpTryRLock:       {"read-locks", "try to read-lock", "the mutex"},
	protocol.OpRUnlock:        {"read-unlocks", "read-unlock", "the mutex"},
	protocol.OpCondWait:       {"is signalled, and gets the lock of", "wait on", "the Cond"},
	protocol.OpSignal:         {"signals", "signal", "the Cond"},
	protocol.OpBroadcast:      {"broadcasts on", "broadcast on", "the Cond"},
	protocol.OpGroupAdd:       {"changes the count of", "change the count of", "the WaitGroup"},
	protocol.OpGroupWait:      {"is done waiting for", "wait for", "the WaitGroup"},
	protocol.OpOnce:           {"runs the function of", "enter", "the Once"},
	protocol.OpMapRead:        {"reads", "read", "the sync.Map"},
	protocol.OpMapWrite:       {"updates", "update", "the sync.Map"},
	protocol.OpLoad:           {"loads", "load", "an atomic"},
	protocol.OpStore:          {"stores", "store to", "an atomic"},
	protocol.OpSwap:           {"swaps", "swap", "an atomic"},
	protocol.OpCompareAndSwap: {"swaps", "compare and swap", "an atomic"},
	protocol.OpModify:         {"changes", "change", "an atomic"},
	protocol.OpSend:           {"sends on", "send on", "a channel"},
	protocol.OpReceive:        {"receives from", "receive from", "a channel"},
	protocol.OpTrySend:        {"sends on", "try to send on", "a channel"},
	protocol.OpTryReceive:     {"receives from", "try to receive from", "a channel"},
	protocol.OpClose:          {"closes", "close", "a channel"},
	protocol.OpLen:            {"reads the length of", "read the length of", "a channel"},
	protocol.OpSelect:         {"selects", "select", "a case"},
	protocol.OpCancel:         {"cancels", "cancel", "a context"},
	protocol.OpContextErr:     {"checks", "check", "a context"},
	protocol.OpStopTimer:      {"stops", "stop", "a timer"},
	protocol.OpResetTimer:     {"resets", "reset", "a timer"},
}

// action returns the words for a step, and the line that they belong to.
func (t *teller) action(s *step) (string, place) {
	var words string
	at := s.place
	switch s.kind {
	case operation:
		words, at = t.operationWords(s)
	case waiting:
		words = t.waitWords(s)
	case preemption:
		words = preempted(s)
		if s.Op != protocol.OpPause {
			words += " before it can " + t.toDo(s)
		}
	case statement:
		words = s.text
	default:
		panic("timeline: unknown kind of step")
	}
	if s.wokenBy == earlyTimer {
		words += " (its timer fired while others could still run)"
	}
	switch {
	case s.pause != nil:
		words += ", and " + preempted(s.pause)
	case s.forever && t.Kind == Failure:
		words += ", and still does when the test fails"
	case s.forever:
		words += ", and never wakes"
	case s.isLast():
		words += ", and ends"
	}
	if s.alike > 0 {
		words += fmt.Sprintf(" (like %s)", display.Plural(s.alike, "more goroutine"))
	}
	return words, at
}

// isLast reports whether a goroutine ends after an operation, with no further step that could be shown.
func (s *step) isLast() bool {
	next := s.next
	for next != nil && next.hidden && next.Op != protocol.OpExit && (next == s.sequel || next.stack.ours) {
		next = next.next
	}
	return s.kind == operation && !s.racing && next != nil && next.Op == protocol.OpExit
}

func preempted(s *step) string {
	if s.delay > 0 {
		return "is preempted for " + display.Duration(float64(s.delay))
	}
	return "is preempted"
}

// name returns the source's name for a step's operand, or else a noun.
func (t *teller) name(s *step) string {
	name := cmp.Or(t.sources.operand(s), t.names[s.Object], phrases[s.Op].noun)
	if i := slices.Index(t.numbered, s.Object); i >= 0 {
		return fmt.Sprintf("%s (#%d)", name, i+1)
	}
	return name
}

// call returns the call that a step is in: "conn.Read".
func (t *teller) call(s *step) string {
	if receiver := t.sources.operand(s); receiver != "" {
		return receiver + "." + s.stack.method()
	}
	return shortName(s.stack.callee)
}

// toDo returns the words for an operation that has yet to happen: "lock p.mu".
func (t *teller) toDo(s *step) string {
	words, ok := phrases[s.Op]
	switch {
	case s.Op == protocol.OpSelect && !s.stack.indirect():
		return "select"
	case s.readsClock():
		return "read the clock"
	case !ok || s.stack.indirect() || s.stack.callee == groupGo:
		return "call " + t.call(s)
	}
	return words.toDo + " " + t.name(s)
}

// readsClock tells a plain reading from the one with which a timer is set.
func (s *step) readsClock() bool {
	setsTimer := slices.Contains([]string{"After", "AfterFunc", "NewTimer", "NewTicker", "Tick", "Reset"}, s.stack.method())
	return s.Op == protocol.OpReadClock && !setsTimer
}

func (t *teller) operationWords(s *step) (string, place) {
	if s.racing && s.next == nil {
		return "begins to " + t.toDo(s), s.place // The detector has stopped the process in it.
	}
	if s.stack.indirect() && s.reason == "" && s.Op != protocol.OpGo {
		return "calls " + t.call(s), s.place
	}
	if s.stack.indirect() && s.reason != "" {
		return "goes on in " + t.call(s), s.place
	}
	switch s.Op {
	case protocol.OpSelect, protocol.OpTrySend, protocol.OpTryReceive:
		return t.selectWords(s)
	case protocol.OpNone:
		return "goes on in " + t.call(s), s.place
	case protocol.OpGo:
		return "starts " + t.goroutineName(t.goroutine(uint32(s.Detail))), s.place
	case protocol.OpSleep:
		return "wakes from its sleep", s.place
	case protocol.OpYield:
		return "yields", s.place
	case protocol.OpPanic:
		return "panics", s.place
	case protocol.OpFail:
		return "fails the test", s.place
	}
	if _, ok := phrases[s.Op]; ok {
		return t.objectWords(s), s.place
	}
	if s.readsClock() {
		return "reads the clock", s.place
	}
	return "calls " + t.call(s), s.place
}

// objectWords returns the words for a complete operation on an object, with what it found there.
func (t *teller) objectWords(s *step) string {
	name := t.name(s)
	words := phrases[s.Op].does + " " + name
	changed := s.Before != s.After
	switch op := s.Op; {
	case op == protocol.OpCondWait && s.reason == "":
		return "begins to wait on " + name // Its lock is the user's own, whose steps come before the wait.
	case s.brief():
		return phrases[op].does + " and unlocks " + name
	case (op == protocol.OpTryLock || op == protocol.OpTryRLock) && !changed:
		return "tries in vain to lock " + name
	case op == protocol.OpOnce && s.After == 0:
		return "finds that " + name + " has run"
	case op == protocol.OpGroupAdd:
		return fmt.Sprintf("%s from %d to %d", words, s.Before, s.After)
	case op == protocol.OpMapRead || op == protocol.OpMapWrite:
		return "calls " + t.call(s)
	case op == protocol.OpContextErr && s.After == 0:
		return "finds that " + name + " is not cancelled"
	case op == protocol.OpContextErr:
		return "finds that " + name + " is cancelled"
	case op == protocol.OpLen:
		return fmt.Sprintf("reads len(%s) = %d", name, max(s.Before, -1-s.Before))
	case op == protocol.OpSend || op == protocol.OpReceive || op == protocol.OpClose:
		return words + closedNote(s.Before)
	case op == protocol.OpLoad:
		return words + " = " + t.value(s, s.Before)
	case op == protocol.OpStore:
		return words + " = " + t.value(s, s.After)
	case op == protocol.OpCompareAndSwap && !changed:
		return fmt.Sprintf("tries to swap %s, which stays %s", name, t.value(s, s.Before))
	case s.atomic():
		return fmt.Sprintf("%s from %s to %s", words, t.value(s, s.Before), t.value(s, s.After))
	}
	return words
}

// closedNote says so if a channel's state is that of a closed and empty one.
func closedNote(state int64) string {
	if state == -1 {
		return ", which is closed"
	}
	return ""
}

// value spells the value of an atomic, in a way that is the same in every replay.
func (t *teller) value(s *step, value int64) string {
	switch kind := protocol.ValueKind(s.Detail); {
	case kind == protocol.BoolValue:
		return strconv.FormatBool(value != 0)
	case kind >= protocol.PointerValue && value == 0:
		return "nil"
	case kind == protocol.PointerValue:
		return t.label("pointer", value)
	case kind == protocol.InterfaceValue:
		return t.label("value", value)
	case looksLikeTime(value, s.Time):
		return t.label("time", value)
	case kind == protocol.Uint64Value:
		return strconv.FormatUint(uint64(value), 10)
	}
	return strconv.FormatInt(value, 10)
}

// label numbers values in the order of their first showing: "pointer #2".
func (t *teller) label(noun string, value int64) string {
	if !slices.Contains(t.labels[noun], value) {
		t.labels[noun] = append(t.labels[noun], value)
	}
	return fmt.Sprintf("%s #%d", noun, slices.Index(t.labels[noun], value)+1)
}

// looksLikeTime reports whether a number is within a year of now, in seconds or a finer unit since 1970.
func looksLikeTime(value, now int64) bool {
	const year = 365 * 24 * 3600e9
	for unit := int64(1); unit <= 1e9; unit *= 1000 {
		if now > year && value > (now-year)/unit && value < (now+year)/unit {
			return true
		}
	}
	return false
}

// selectCases returns the cases of a step's select, by the source's names if it still agrees with the trace.
func (t *teller) selectCases(s *step) (cases []selectCase, defaultLine int) {
	events := s.cases
	switch s.Op {
	case protocol.OpTrySend:
		events = []protocol.Event{{Detail: int64(protocol.CaseSends)}}
	case protocol.OpTryReceive:
		events = []protocol.Event{{}}
	}
	cases, defaultLine = t.sources.selectAt(s.place)
	if len(cases) == len(events) {
		return cases, cmp.Or(defaultLine, s.place.line)
	}
	cases = nil
	for _, event := range events {
		cases = append(cases, selectCase{"a channel", protocol.ChannelKind(event.Detail)&protocol.CaseSends != 0, s.place.line})
	}
	return cases, s.place.line
}

func (c selectCase) phrase() phrase {
	if c.sends {
		return phrases[protocol.OpSend]
	}
	return phrases[protocol.OpReceive]
}

func (t *teller) selectWords(s *step) (string, place) {
	cases, defaultLine := t.selectCases(s)
	switch {
	case s.selected == noCaseYet || s.selected >= len(cases):
		return "begins to " + t.toDo(s), s.place
	case s.selected == defaultCase && len(cases) == 1:
		return fmt.Sprintf("select cannot %s %s, and takes its default", cases[0].phrase().toDo, cases[0].channel), place{s.place.file, defaultLine}
	case s.selected == defaultCase:
		return "select takes its default", place{s.place.file, defaultLine}
	}
	chosen := cases[s.selected]
	at := place{s.place.file, chosen.line}
	words := "select " + chosen.phrase().does + " " + chosen.channel
	// Go picks at random among the cases that are ready, and that alone can be the fault.
	for i, other := range s.cases {
		if i != s.selected && s.reason == "" && !cases[i].sends && other.Before != 0 {
			return words + ", though " + cases[i].channel + " is ready too", at
		}
	}
	return words, at
}

func (t *teller) waitWords(s *step) string {
	switch op := s.Op; {
	case s.stack.indirect():
	case op == protocol.OpOnce:
		return t.withBlocker("waits for "+t.name(s), s)
	case op == protocol.OpCondWait && s.lockAwaited() != 0:
		return t.withBlocker("is signalled, and waits for the lock of "+t.name(s), s)
	case s.lockAwaited() != 0:
		return t.withBlocker("waits to "+t.toDo(s), s)
	case op == protocol.OpCondWait:
		return "waits for a signal on " + t.name(s) + t.condLockNote(s)
	case op == protocol.OpGroupWait && s.forever:
		return fmt.Sprintf("waits for %s, whose count stays at %d", t.name(s), t.object(s.Object).count)
	case op == protocol.OpGroupWait:
		return "waits for " + t.name(s)
	case op == protocol.OpSleep:
		return "sleeps for " + display.Duration(float64(s.Detail))
	case op == protocol.OpSend || op == protocol.OpReceive:
		return "waits to " + t.toDo(s) + blockedChannelNote(s.Event)
	case op == protocol.OpSelect && len(s.cases) > 0:
		return "waits in select to " + t.alternatives(s)
	case s.reason == emptySelectReason:
		return "waits in an empty select"
	case s.stack.callee == "testing.(*T).Run":
		return "waits for its subtest"
	}
	return fmt.Sprintf("waits in %s (%s)", t.call(s), s.reason)
}

// condLockNote says what has become of the lock that a wait on a Cond gave up.
func (t *teller) condLockNote(wait *step) string {
	holders := t.object(uint64(wait.Detail)).holders
	if wait.forever && len(holders) > 0 {
		return ", whose lock " + t.goroutineName(holders[0].by) + " comes to hold"
	}
	return ", with its lock released"
}

func blockedChannelNote(use protocol.Event) string {
	switch {
	case use.Object == 0:
		return ", which is nil"
	case use.Before > 0:
		return ", which is full"
	}
	return ""
}

// alternatives lists what a select waits for, in the order of the source: "send on a or receive from b".
func (t *teller) alternatives(s *step) string {
	cases, _ := t.selectCases(s)
	for i := range cases {
		if s.cases[i].Object == 0 {
			cases[i].channel += " (nil)"
		}
	}
	slices.SortStableFunc(cases, func(a, b selectCase) int { return a.line - b.line })
	var parts []string
	for i, c := range cases {
		if i > 0 && cases[i-1].sends == c.sends {
			parts = append(parts, c.channel)
		} else {
			parts = append(parts, c.phrase().toDo+" "+c.channel)
		}
	}
	return strings.Join(parts, " or ")
}

// withBlocker adds who keeps a wait from its lock.
func (t *teller) withBlocker(words string, wait *step) string {
	hold := wait.blocker
	if hold == nil {
		return words
	}
	who := t.goroutineName(hold.by)
	if hold.by == wait.by {
		who = "it"
	}
	if hold.kind == waiting {
		return words + " behind " + who + ", a writer that is queued ahead"
	}
	verb := "holds"
	switch {
	case hold.Op == protocol.OpOnce:
		verb = "is running"
	case hold.by == wait.by:
		verb = "already holds"
	}
	if hold.readLocks() {
		verb += " for reading"
	}
	if wait.forever && hold.by.Ended {
		verb += " though it has ended"
	}
	if strings.HasSuffix(words, phrases[wait.Op].noun) {
		return fmt.Sprintf("%s that %s %s", words, who, verb)
	}
	return fmt.Sprintf("%s, which %s %s", words, who, verb)
}
