package timeline

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/contentionlab/contentionlab/internal/base/display"
	"github.com/contentionlab/contentionlab/internal/gotest/patch/protocol"
)

// A fault is the part of a history that a timeline must show.
type fault struct {
	kind Kind
	// steps are the fault itself, the most telling first. The timeline ends with the latest.
	steps []*step
	// context are further steps that are shown if there is room.
	context []*step
	// reminder is the last of the steps of a hang. It repeats a wait, and is shown only if the timeline would not end with one.
	reminder *step
	// said is what the test or the runtime said about it.
	said string
	// fatal says that the runtime gave up, with no panic.
	fatal bool
}

// The most characters of a test's or a panic's message that go in the story's message, and in a step.
const (
	longestMessage = 200
	longestQuote   = 80
)

// findFailure finds the step at which the test failed, or else the one that ended the process.
func (h *history) findFailure() fault {
	if match := wrongOutput.FindStringSubmatch(h.Output); match != nil {
		return h.findWrongOutput(match[1], match[2])
	}
	f := fault{kind: Failure}
	fail := h.lastStep(protocol.OpFail)
	if fail == nil {
		return h.findExit()
	}
	if entry := h.loggedAt(fail.stack); entry != nil {
		fail.place = fail.stack.user[slices.IndexFunc(fail.stack.user, entry.isAt)].place
		f.said = entry.message
	} else {
		fail.place = fail.stack.user[max(slices.IndexFunc(fail.stack.user, frame.inTestFile), 0)].place
	}
	fail.say(withQuote("fails the test", f.said))
	f.steps = []*step{fail}

	// A test that has timed out is in a hang, and so may one be that lab.Run fails.
	recent := fail.by.lastSteps(stepsAfterTimeout)
	if fail.stack.ours || slices.ContainsFunc(recent, func(s *step) bool { return s.wokenBy == idleTimer }) {
		stuck := func(g *goroutine) bool {
			return g.waker == nil && g.wokenBy == noTimer && g.open.Op != protocol.OpSleep
		}
		f.context = h.withChains(nil, h.finalWaits(stuck), nil)
	}
	if recovered := h.lastStep(protocol.OpPanic); recovered != nil {
		f.context = append(f.context, recovered)
	}
	return f
}

// stepsAfterTimeout is how many steps a test may take between a timeout and its failure.
const stepsAfterTimeout = 6

// wrongOutput matches the verdict on an example. Its groups are what it has printed, and what it should have.
var wrongOutput = regexp.MustCompile(`(?ms)^--- FAIL: Example\S* \(\S+\)\ngot:\n(.*?)\nwant(?: \(unordered\))?:\n(.*?)\n(?:FAIL\n|\z)`)

// findWrongOutput finds the steps at which an example has printed.
func (h *history) findWrongOutput(got, want string) fault {
	f := fault{kind: Failure}
	gotLine, wantLine, number := firstDifference(got, want)
	f.said = fmt.Sprintf("line %d of the example's output is %q, and not %q", number, oneLine(gotLine), oneLine(wantLine))
	if strings.Contains(h.Output, "\nwant (unordered):\n") {
		f.said = "the example prints other lines than it states"
	}
	for _, s := range slices.Backward(h.steps) {
		if s.Op == protocol.OpPrint && s.kind == operation {
			f.context = append(f.context, s)
		}
	}
	return f
}

// firstDifference returns the first line in which two texts differ, and its number.
func firstDifference(a, b string) (lineA, lineB string, number int) {
	for lineA == lineB && a+b != "" {
		lineA, a, _ = strings.Cut(a, "\n")
		lineB, b, _ = strings.Cut(b, "\n")
		number++
	}
	return lineA, lineB, number
}

// findExit finds the call of os.Exit.
func (h *history) findExit() fault {
	f := fault{kind: Failure}
	quit := h.lastStep(protocol.OpQuit)
	if quit == nil {
		return f
	}
	if strings.HasPrefix(quit.stack.callee, "log.") {
		f.said = lastLogLine(h.Output)
	}
	quit.say(withQuote(fmt.Sprintf("calls %s, and the process exits with status %d", shortName(quit.stack.callee), quit.Detail), f.said))
	f.steps = []*step{quit}
	return f
}

// lastStep returns the last step with an operation that the user's code has a part in, or nil.
func (h *history) lastStep(op protocol.Op) *step {
	for _, s := range slices.Backward(h.steps) {
		if s.Op == op && s.kind != preemption && len(s.stack.user) > 0 {
			return s
		}
	}
	return nil
}

// say replaces a step's words.
func (s *step) say(text string) {
	s.kind = statement
	s.text = text
}

var (
	// entryStart matches the start of what a test has logged: its indentation, file and line.
	entryStart = regexp.MustCompile(`(?m)^( +)(\S+\.go):(\d+): ?`)
	// testifyNoise matches the parts of a message from testify that the timeline tells better.
	testifyNoise = regexp.MustCompile(`(?s)Error Trace:.*?\tError: |\tTest: +\t\S+`)
	logTime      = regexp.MustCompile(`^\d{4}/\d\d/\d\d [\d:.]+ `)
	// changing matches addresses and times, which can differ between two replays.
	changing = regexp.MustCompile(`0x[0-9a-f]{6,}|\d{4}[-/]\d\d[-/]\d\d([ T][\d:.]+(Z| ?[-+][\d:]+( [A-Z]+)?)?)?( m=\S+)?|\d\d:\d\d:\d\d(\.\d+)?|\b\d{10,}\b`)
)

// A logEntry is something that a test has logged.
type logEntry struct {
	place   // with only the last part of the file's path
	message string
}

func parseLog(output string) []logEntry {
	var entries []logEntry
	for _, match := range entryStart.FindAllStringSubmatchIndex(output, -1) {
		indentation, file := output[match[2]:match[3]], output[match[4]:match[5]]
		line, _ := strconv.Atoi(output[match[6]:match[7]])
		message := indentedText(output[match[1]:], indentation+"    ")
		entries = append(entries, logEntry{place{path.Base(file), line}, oneLine(testifyNoise.ReplaceAllString(message, ""))})
	}
	return entries
}

func (e *logEntry) isAt(f frame) bool { return f.line == e.line && path.Base(f.file) == e.file }

// loggedAt returns the first entry that was logged on a line of a stack, or nil.
// Package testing names the line that called the test's helpers, so it need not be the innermost.
func (h *history) loggedAt(calls *stack) *logEntry {
	for i := range h.log {
		if slices.ContainsFunc(calls.user, h.log[i].isAt) {
			return &h.log[i]
		}
	}
	return nil
}

// indentedText returns the first line of a text, and the lines after it that are indented so far, up to an empty one.
func indentedText(text, indentation string) string {
	end := 0
	for line := range strings.Lines(text) {
		if end > 0 && (!strings.HasPrefix(line, indentation) || strings.TrimSpace(line) == "") {
			break
		}
		end += len(line)
	}
	return text[:end]
}

func lastLogLine(output string) string {
	output = strings.TrimSpace(output)
	return oneLine(logTime.ReplaceAllString(output[strings.LastIndexByte(output, '\n')+1:], ""))
}

func oneLine(text string) string {
	return display.Shorten(changing.ReplaceAllString(strings.Join(strings.Fields(text), " "), "…"), longestMessage)
}

func withQuote(action, quote string) string {
	if quote == "" {
		return action
	}
	return action + ": " + display.Shorten(quote, longestQuote)
}

var (
	crashStart = regexp.MustCompile(`(?m)^(panic|fatal error): `)
	// repanics matches what the runtime adds to the message of a panic that was recovered and raised again.
	repanics = regexp.MustCompile(`(?s) \[recovered(, repanicked)?\].*|\n\tpanic: .*`)
	// dumpHeading matches the line before a goroutine's traceback. Its group is the goroutine's state.
	dumpHeading = regexp.MustCompile(`(?m)^goroutine \d+ [^\[\n]*\[(.*)\]:\n`)
)

// lastCrash returns the offsets of crashStart and its group in a process's output, or nil.
func lastCrash(output string) []int {
	crashes := crashStart.FindAllStringSubmatchIndex(output, -1)
	if len(crashes) == 0 {
		return nil
	}
	return crashes[len(crashes)-1]
}

// findPanic finds the line at which the running goroutine panicked, or at which the runtime gave up.
func (h *history) findPanic() fault {
	f := fault{kind: Panic}
	crash := lastCrash(h.Output)
	if crash == nil || h.running == nil {
		return f
	}
	report := h.Output[crash[1]:]
	f.said = oneLine(repanics.ReplaceAllString(indentedText(report, "\t"), ""))
	f.fatal = h.Output[crash[2]:crash[3]] != "panic"
	verb := "panics"
	if f.fatal {
		verb = "meets a fatal error"
	}

	// The traceback is better than the trace here: it has fatal errors too, and the exact line of a bad access.
	calls := newStack(firstPanicFrames(report), h.GOROOT)
	origin := h.running.panicked
	if f.fatal {
		origin = nil
	}
	if origin != nil && len(calls.user) == 0 {
		calls = origin.stack // GOTRACEBACK may have turned tracebacks off.
	}
	// Deferred calls take further steps before the process ends, and those do not matter.
	f.steps = []*step{h.insert(h.running, origin, calls, withQuote(verb, f.said))}
	if strings.HasPrefix(f.said, "deadlock: ") {
		// Package synctest says only that some goroutines of its bubble are blocked.
		f.context = h.finalWaits(func(g *goroutine) bool { return g != h.running })
	}
	return f
}

// firstPanicFrames returns the frames of a crash's first traceback, without those that its panics have called.
func firstPanicFrames(report string) []frame {
	heading := dumpHeading.FindStringIndex(report)
	if heading == nil {
		return nil
	}
	traceback, _, _ := strings.Cut(report[heading[1]:], "\n\n")
	var frames []frame
	for _, f := range parsePrintedFrames(traceback) {
		switch {
		case f.function == "panic":
			frames = nil
		case !strings.HasPrefix(f.function, "created by "):
			frames = append(frames, f)
		}
	}
	return frames
}
