package timeline

// A plain access to memory is no step, so the trace does not have it. The race detector's
// report gives the goroutine and the stack of both accesses. It stops the process at the
// later one. The earlier one is put among its goroutine's steps by comparing stacks.

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"
)

// raceAccess matches one access in a report: its kind, address, goroutine and traceback.
var raceAccess = regexp.MustCompile(`(?m)^(?:Previous )?(?i:(?:atomic )?(read|write)) at 0x([0-9a-f]+) by (?:main goroutine|goroutine (\d+)):\n((?:.+\n)*)`)

// largestObject is the most bytes from the address of a lock or a WaitGroup to the word that the detector watches.
const largestObject = 16

type access struct {
	by      *goroutine
	verb    string // "reads" or "writes"
	address uint64
	frames  []frame
}

func (h *history) findRace() fault {
	f := fault{kind: Race}
	_, report, _ := strings.Cut(h.Output, "WARNING: DATA RACE\n")
	matches := raceAccess.FindAllStringSubmatch(report, 2)
	if len(matches) < 2 || h.running == nil {
		return f
	}
	later, earlier := h.parseAccess(matches[0]), h.parseAccess(matches[1])
	later.by = h.running
	if earlier.by != nil {
		f.steps = append(f.steps, h.placeAccess(earlier, false))
	}
	f.steps = append(f.steps, h.placeAccess(later, true))
	var written string
	for _, s := range f.steps {
		s.racing = true
		s.hidden = false
		if s.kind != statement {
			written = cmp.Or(written, h.sources.operand(s))
		} else if s.text == "writes" {
			written = cmp.Or(written, h.sources.assigned(s.place))
		}
	}
	for _, s := range f.steps {
		if s.kind == statement {
			s.text += " " + h.accessed(s, written)
		}
	}
	return f
}

// accessed names the memory of a plain access, given a name that one of the two accesses writes to.
func (h *history) accessed(s *step, written string) string {
	name := h.sources.namesake(s.place, written)
	if s.text == "writes" {
		name = cmp.Or(h.sources.assigned(s.place), name)
	}
	switch callee := s.stack.callee; {
	case len(s.stack.user) == 0 && s.by.test != "":
		return "its testing.T, once the test has returned"
	case strings.HasPrefix(callee, "runtime.map"), strings.HasPrefix(callee, "internal/runtime/maps."):
		return cmp.Or(name, "a map")
	case callee != "" && !strings.HasPrefix(callee, "runtime."):
		return "shared memory in " + shortName(callee)
	}
	return cmp.Or(name, "shared memory")
}

func (h *history) parseAccess(match []string) access {
	address, _ := strconv.ParseUint(match[2], 16, 64)
	return access{
		by:      h.byRaceID(match[3]),
		verb:    strings.ToLower(match[1]) + "s",
		address: address,
		frames:  parsePrintedFrames(match[4]),
	}
}

// byRaceID returns the goroutine that has a number in the detector's reports, or nil. The main goroutine's is "".
func (h *history) byRaceID(id string) *goroutine {
	number, _ := strconv.Atoi(id)
	for _, g := range h.goroutines {
		if int(g.RaceID) == number && (number != 0 || g.Number == 1) {
			return g
		}
	}
	return nil
}

// placeAccess returns the step for an access, which it adds to the history if it is no operation.
func (h *history) placeAccess(a access, isLast bool) *step {
	calls := newStack(a.frames, h.GOROOT)
	// For these the detector's stack lacks the user's call, but the trace has the operation.
	inOperation := len(a.frames) > 0 && operationFrame.MatchString(a.frames[0].function)
	for s := a.by.last; s != nil && inOperation; s = s.previous {
		if s.kind != preemption && s.touches(a.address) {
			return s
		}
	}

	var before *step
	if !isLast {
		before = stepAfter(a.by, calls)
	}
	s := h.insert(a.by, before, calls, a.verb)
	// The access may be in package testing, after the test has returned. Its last line must do.
	for earlier := s.previous; earlier != nil && s.place == (place{}); earlier = earlier.previous {
		s.place = earlier.place
	}
	return s
}

var operationFrame = regexp.MustCompile(`^(sync/atomic\.|runtime\.(race(read|write)|chansend|closechan))`)

// touches reports whether an address is in the object of a step, or in a channel of its select.
func (s *step) touches(address uint64) bool {
	if s.atomic() {
		return address == s.Object
	}
	within := func(object uint64) bool { return object != 0 && address >= object && address <= object+largestObject }
	for _, c := range s.cases {
		if within(c.Object) {
			return true
		}
	}
	return within(s.Object)
}

// stepAfter returns the step that follows a goroutine's access: the one after its latest
// step on an earlier line. The goroutine's last step cannot be that, for with it the turn moved on.
func stepAfter(g *goroutine, access *stack) *step {
	after := g.last
	if len(access.user) == 0 {
		return after
	}
	for after != nil && after.previous != nil && !onEarlierLine(after.previous.stack, access) {
		after = after.previous
	}
	return after
}

// onEarlierLine reports whether a step comes before an access, in the innermost function that both are in.
// On one line the operation counts as the earlier, as it is in `x = <-c`.
func onEarlierLine(step, access *stack) bool {
	if len(step.user) > 0 && step.user[0].deferred() {
		step = &stack{user: step.user[1:]}
	}
	for _, inAccess := range access.user {
		for _, inStep := range step.user {
			if inStep.function == inAccess.function {
				return inStep.line <= inAccess.line
			}
		}
	}
	return false
}
