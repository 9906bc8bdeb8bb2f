package timeline

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/contentionlab/contentionlab/internal/base/display"
	"github.com/contentionlab/contentionlab/internal/gotest/patch/protocol"
	"github.com/contentionlab/contentionlab/lab/explain"
)

// A teller puts the chosen steps of a history into words.
type teller struct {
	*history
	shown    []*step
	columns  []*goroutine // goroutine n of the story is at n-1
	files    []string     // all that the story may name
	names    map[uint64]string
	numbered []uint64 // the objects whose names are not enough to tell them apart
	labels   map[string][]int64
	quoted   map[place]bool
}

func (h *history) tell(f fault, shown []*step) Story {
	t := &teller{history: h, shown: shown, names: map[uint64]string{}, labels: map[string][]int64{}, quoted: map[place]bool{}}
	for _, s := range shown {
		if !slices.Contains(t.columns, s.by) {
			t.columns = append(t.columns, s.by)
		}
		t.files = append(t.files, s.place.file, s.by.start.file, s.by.outermost.file, t.caller(s).file)
	}
	t.nameObjects()
	slices.SortFunc(t.columns, func(a, b *goroutine) int { return cmp.Compare(a.Number, b.Number) })

	story := Story{Kind: f.kind, Cause: t.cause(f), Output: t.cleanOutput()}
	for _, g := range t.columns {
		story.Threads = append(story.Threads, t.heading(g))
	}
	for _, s := range shown {
		story.Steps = append(story.Steps, t.step(s))
	}
	story.Excerpts = t.excerpts()
	f.steps = slices.DeleteFunc(f.steps, func(s *step) bool { return !slices.Contains(shown, s) })
	story.Message = t.phase() + t.message(f)
	return story
}

// nameObjects notes a name for each object, for the lines that do not name their operand.
// It also numbers the objects that share a name, as from.mu does in two calls of transfer.
func (t *teller) nameObjects() {
	first := map[string]uint64{}
	ambiguous := map[uint64]bool{}
	for _, s := range t.shown {
		name := t.sources.operand(s)
		if s.Object == 0 || name == "" {
			continue
		}
		t.names[s.Object] = cmp.Or(t.names[s.Object], name)
		first[name] = cmp.Or(first[name], s.Object)
		if first[name] != s.Object {
			ambiguous[first[name]] = true
			ambiguous[s.Object] = true
		}
	}
	for _, s := range t.shown {
		if ambiguous[s.Object] && !slices.Contains(t.numbered, s.Object) {
			t.numbered = append(t.numbered, s.Object)
		}
	}
}

func (t *teller) step(s *step) explain.Step {
	action, at := t.action(s)
	told := explain.Step{Thread: t.number(s.by), File: t.fileName(at.file), Line: at.line, Action: action, Racing: s.racing}
	if caller := t.caller(s); caller != (place{}) {
		told.Calls = []explain.Call{{File: t.fileName(caller.file), Line: caller.line, Source: t.quote(caller)}}
	}
	told.Source = t.quote(at)
	return told
}

// caller returns the line that called the helper that a step is in. It is zero if the step is in none.
func (t *teller) caller(s *step) place {
	calls := s.stack.user
	if len(calls) == 0 || calls[0].place != s.place || t.sources.helper(s.place) == nil {
		return place{}
	}
	if calls[0].deferred() {
		calls = calls[1:]
	}
	if len(calls) < 2 {
		return place{}
	}
	return calls[1].place
}

// quote returns the text of a line, the first time that it is asked for.
func (t *teller) quote(at place) string {
	if t.quoted[at] {
		return ""
	}
	t.quoted[at] = true
	return t.sources.text(at)
}

// number returns a goroutine's number in the story, or 0 if it has no column.
func (t *teller) number(g *goroutine) int { return slices.Index(t.columns, g) + 1 }

func (t *teller) goroutineName(g *goroutine) string {
	if t.number(g) == 0 {
		return "another goroutine"
	}
	return fmt.Sprint("goroutine ", t.number(g))
}

// fileName returns the shortest end of a path that no other file of the story has.
// A file of the package under test keeps its bare name.
func (t *teller) fileName(file string) string {
	name := path.Base(file)
	shares := func(other string) bool { return other != file && strings.HasSuffix(other, "/"+name) }
	for folder := path.Dir(file); folder != t.Dir && len(folder) > 1 && slices.ContainsFunc(t.files, shares); folder = path.Dir(folder) {
		name = path.Base(folder) + "/" + name
	}
	return name
}

func (t *teller) placeName(at place) string {
	return fmt.Sprintf("%s:%d", t.fileName(at.file), at.line)
}

func (t *teller) heading(g *goroutine) string {
	var parts []string
	if name := cmp.Or(g.test, g.outermost.name()); name != "" {
		parts = append(parts, name)
	}
	if thread := t.threadOfRound(g); thread > 0 {
		parts = slices.Insert(parts, 0, fmt.Sprint("thread ", thread))
	}
	switch {
	case g.test != "" || g.Number == 1:
	case g.start == place{} && g.outermost == frame{}:
	case g.start == place{}:
		parts = append(parts, "first seen at "+t.placeName(g.outermost.place))
	case g.ByTimer:
		parts = append(parts, "started by the timer set at "+t.placeName(g.start))
	default:
		parts = append(parts, t.oneOf(g)+"started at "+t.placeName(g.start))
	}
	if len(parts) == 0 {
		return t.goroutineName(g)
	}
	return t.goroutineName(g) + ": " + strings.Join(parts, ", ")
}

// threadOfRound returns the number that lab.Run or linear.Check gives the thread that a goroutine runs, or 0.
// They start one goroutine for each thread of a round, in order.
func (t *teller) threadOfRound(g *goroutine) int {
	if !t.hasRounds || g.starter == nil || !g.starter.stack.ours {
		return 0
	}
	thread := 0
	for s := g.starter; s != nil && s.index >= t.firstOfInterest; s = s.previous {
		if s.kind == operation && s.Op == protocol.OpGo && s.Stack == g.starter.Stack {
			thread++
		}
	}
	return thread
}

// oneOf says how many goroutines were started where one was, if some of them have no column.
func (t *teller) oneOf(g *goroutine) string {
	count, shown := 0, 0
	for _, other := range t.goroutines {
		if other.start == g.start && other.last != nil && other.last.index >= t.firstOfInterest {
			count++
			shown += min(t.number(other), 1)
		}
	}
	if count <= max(shown, 1) {
		return ""
	}
	return "one of " + display.Count(count) + " "
}

// phase says so if the fault is not in the test.
func (t *teller) phase() string {
	if t.Kind == Leak {
		return ""
	}
	switch t.Phase {
	case protocol.NotStarted, protocol.SettingUp:
		return "before the test began, in an init function or TestMain: "
	case protocol.TearingDown:
		return "after the test had passed, in TestMain: "
	case protocol.Finishing:
		return "after the test had returned: "
	}
	return ""
}

// sentence tells a step by itself: "at pool.go:88 goroutine 2 waits to lock p.mu".
func (t *teller) sentence(s *step) string {
	words, at := t.action(s)
	if s.kind == waiting {
		words = t.waitWords(s)
	}
	return fmt.Sprintf("at %s %s %s", t.placeName(at), t.goroutineName(s.by), words)
}

func (t *teller) message(f fault) string {
	if len(f.steps) == 0 {
		if f.kind == Failure || f.kind == Panic {
			return string(f.kind) + ": " + cmp.Or(f.said, t.End)
		}
		return string(f.kind) + ": the trace has no line of the test or its libraries for it"
	}
	first := f.steps[0]
	switch f.kind {
	case Failure:
		if first.Op == protocol.OpQuit {
			return t.sentence(first)
		}
		return strings.TrimSuffix("the test fails at "+t.placeName(first.place)+": "+f.said, ": ")
	case Panic:
		crash := "panic"
		if f.fatal {
			crash = "fatal error"
		}
		return fmt.Sprintf("%s at %s: %s", crash, t.placeName(first.place), f.said)
	case Race:
		var accesses []string
		for _, s := range f.steps {
			accesses = append(accesses, t.sentence(s))
		}
		return "data race: " + strings.Join(accesses, ", and ")
	case Deadlock:
		return "deadlock: " + t.hangSentences(f)
	case Endless:
		return "endless loop: " + t.hangSentences(f)
	case Leak:
		return "goroutine leak: the test ends, but " + t.hangSentences(f)
	default:
		panic(fmt.Sprintf("timeline: unknown kind %q", f.kind))
	}
}

// hangSentences tells the most telling wait or loop, and the next wait unless that only follows from it.
func (t *teller) hangSentences(f fault) string {
	text := t.sentence(f.steps[0])
	for _, s := range f.steps[1:] {
		if s.forever && s.suspicion() != waitsForOthers {
			return text + "; " + t.sentence(s)
		}
	}
	return text
}

// mostNamedPreemptions is how many preemptions the cause lists.
const mostNamedPreemptions = 3

// cause says what the schedule needs to meet the fault, and whether the timeline leaves steps out.
func (t *teller) cause(f fault) string {
	end := t.endOf(f)
	chosen, forced, delays := 0, 0, 0
	for _, s := range t.steps[min(t.firstOfInterest, end):end] {
		switch {
		case s.kind == preemption && !s.forced():
			chosen++
		case s.kind == preemption:
			forced++
		}
		if s.delay > 0 {
			delays++
		}
	}
	var named []string
	for i, s := range t.shown {
		lost := cmp.Or(s.pause, s)
		if lost.kind == preemption && (chosen == 0 && forced <= mostNamedPreemptions || !lost.forced()) {
			named = append(named, fmt.Sprintf("%s at %s (step %d)", t.goroutineName(s.by), t.placeName(s.place), i+1))
		}
	}

	var text string
	switch count := cmp.Or(chosen, len(named)); {
	case count > len(named) && len(named) == 0:
		text = "This schedule has " + display.Plural(count, "preemption")
	case count > min(len(named), mostNamedPreemptions):
		text = fmt.Sprintf("This schedule has %s, among them %s", display.Plural(count, "preemption"), joinWithAnd(named[:min(len(named), mostNamedPreemptions)]))
	case count > 0:
		text = fmt.Sprintf("It takes %s: %s", display.Plural(count, "preemption"), joinWithAnd(named))
	case forced > 0:
		text = "It takes no preemption but those that come with a timer or the end of a time slice"
	case len(t.columns) > 1:
		text = "It takes no preemption: the goroutines only have to run in this order"
	default:
		text = "It takes no preemption"
	}
	if delays > 0 {
		text += ". A timer has to fire while a goroutine could still run"
	}
	leftOut := func(s *step) bool {
		return !s.hidden && s.kind == operation && t.dullness(s) <= dull && !slices.Contains(t.shown, s)
	}
	if slices.ContainsFunc(t.steps[:end], leftOut) {
		text += ". Steps that are further from the fault are left out"
	}
	return text + "."
}

func joinWithAnd(items []string) string {
	last := len(items) - 1
	if last == 0 {
		return items[0]
	}
	return strings.Join(items[:last], ", ") + " and " + items[last]
}
