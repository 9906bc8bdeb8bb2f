package engine

// The text of a hung run's message.

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/contentionlab/contentionlab/internal/base/display"
	"github.com/contentionlab/contentionlab/lab/results"
)

// maxListed is the most entries in one list of a message.
const maxListed = 16

// describeThreads lists what an Inspector's unfinished threads are doing.
func (r *run) describeThreads(set *activeSet) string {
	inspector, ok := set.runner.(Inspector)
	if !ok {
		return ""
	}
	var list groupedList
	for _, status := range inspector.Inspect() {
		if status.Thread == OutcomeThread {
			list.add(status.Place+": the outcome function "+status.Doing, "", "")
			continue
		}
		line := fmt.Sprintf("%s: %s %s", status.Place, r.threadName(&set.setup, status.Thread), status.Doing)
		list.addLike(status.Place+status.Doing, line, "thread", "")
	}
	return list.format("\n")
}

// completeHang adds to a hang what is known only after the run has shut down: the
// line at which a hook was stopped, and the stacks of native code that is still stuck.
// It returns any other cause as it is.
func (r *run) completeHang(cause error) error {
	stop, _ := errors.AsType[results.Stop](cause)
	if stop.Status != results.Hung {
		return cause
	}
	hang := fault{Stop: stop}
	if found, ok := errors.AsType[*fault](cause); ok {
		hang = *found
	}
	if hang.hook != "" && r.hooks.Where != nil {
		switch place := r.hooks.Where(hang.hook); {
		case place == "":
		case hang.stalled:
			hang.Message = place + ": " + hang.Message
		default:
			hang.Message += fmt.Sprintf("\n%s: the %s hook was stopped here", place, hang.hook)
		}
	}
	if r.traits.Threads == Native {
		r.addStacks(&hang)
	}
	return &hang
}

// addStacks lists the run's goroutines that are stuck in the user's code, and then
// the others that may be what they wait for.
func (r *run) addStacks(hang *fault) {
	type stuckGoroutine struct {
		goroutine
		owner
	}
	var stuck []stuckGoroutine
	var others []goroutine
	for _, g := range allGoroutines() {
		switch who, ours := r.ownerOf(g); {
		case ours && g.inUserCode():
			stuck = append(stuck, stuckGoroutine{g, who})
		case !ours && !slices.ContainsFunc(g.frames, isHarness):
			others = append(others, g)
		}
	}
	if len(stuck) == 0 {
		return
	}
	slices.SortFunc(stuck, func(a, b stuckGoroutine) int { return a.worker - b.worker })

	var stuckList groupedList
	packages := map[string]bool{}
	for _, g := range stuck {
		name := r.blame(g.owner, g.goroutine)
		stuckList.add(fmt.Sprintf("%s is stuck [%s]", name, g.state), "thread", g.trace())
		for _, f := range g.frames {
			packages[f.userPackage()] = true
		}
	}
	if callee := r.callee(stuck[0].goroutine); callee != "" && hang.stalled {
		hang.Message = fmt.Sprintf("%s did not return within the stall limit of %v", callee, r.plan.Stall)
	}

	// A lock does not say who holds it. The holder most likely runs code of a package
	// that a stuck goroutine is in, so those come first in a list that may be cut short.
	delete(packages, "")
	unrelated := func(g goroutine) int {
		if slices.ContainsFunc(g.frames, func(f frame) bool { return packages[f.userPackage()] }) {
			return 0
		}
		return 1
	}
	slices.SortStableFunc(others, func(a, b goroutine) int { return cmp.Compare(unrelated(a), unrelated(b)) })
	var otherList groupedList
	for _, g := range others {
		otherList.add(fmt.Sprintf("goroutine %s, which is not a thread of the run [%s]", g.id, g.state), "goroutine", g.trace())
	}
	hang.Message += stuckList.format("\n\n") + otherList.format("\n\n")
	if r.plan.OnStuck != nil {
		r.plan.OnStuck()
	}
}

// isHarness reports whether a frame shows its goroutine to be one of another run,
// or of the test binary itself.
func isHarness(f frame) bool {
	return f.own() || hasAnyPrefix(f.function, "testing.", "os/signal.")
}

// A groupedList has one entry for all items that are alike.
type groupedList struct {
	entries []*groupedEntry
	byKey   map[string]*groupedEntry
}

type groupedEntry struct {
	heading string // of the first item
	noun    string // for counting the others, or "" not to count them
	body    string
	others  int
}

// add adds an item that is like any other with the same body or, if it has none, the same heading.
func (l *groupedList) add(heading, noun, body string) {
	l.addLike(cmp.Or(body, heading), heading, noun, body)
}

// addLike adds an item that is like any other with the same key.
func (l *groupedList) addLike(key, heading, noun, body string) {
	if entry := l.byKey[key]; entry != nil {
		entry.others++
		return
	}
	if l.byKey == nil {
		l.byKey = map[string]*groupedEntry{}
	}
	l.byKey[key] = &groupedEntry{heading: heading, noun: noun, body: body}
	l.entries = append(l.entries, l.byKey[key])
}

// format returns the entries, each after a separator.
func (l *groupedList) format(separator string) string {
	var text strings.Builder
	for i, entry := range l.entries {
		text.WriteString(separator)
		if i == maxListed {
			fmt.Fprintf(&text, "and %d more", len(l.entries)-maxListed)
			break
		}
		text.WriteString(entry.heading)
		if entry.others > 0 && entry.noun != "" {
			text.WriteString(", like " + display.Plural(entry.others, "other "+entry.noun))
		}
		if entry.body != "" {
			text.WriteString(":\n" + entry.body)
		}
	}
	return text.String()
}
