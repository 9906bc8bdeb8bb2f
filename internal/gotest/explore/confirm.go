package explore

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/contentionlab/contentionlab/internal/gotest/patch/protocol"
	"github.com/contentionlab/contentionlab/internal/gotest/timeline"
	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/lab/runs"
)

// inexactTries is how often a schedule is replayed if it depends on the outside world.
const inexactTries = 5

// mostDrift is how far ahead of the true time a replay's clock may start. Further
// ahead, a test could fail only because a certificate of its own has expired.
const mostDrift = time.Hour

// A finding is a fault that a token gives in a new process.
type finding struct {
	fault
	token Token
	exit  exit
}

// Replay runs one schedule again.
func Replay(ctx context.Context, test Test, token Token) (Report, error) {
	r, err := newRunner(test, 0)
	if err != nil {
		return Report{}, err
	}
	defer r.close()
	s := &search{runner: r}
	start := time.Now()
	found, err := s.trace(ctx, token, fault{})
	s.workloads.add(s.memory)
	s.report.Schedules = 1
	s.report.Elapsed = time.Since(start)

	const otherCode = "the token is from other code: the sources, their dependencies or the Go version have changed since it was made"
	switch {
	case err != nil:
	case found.kind != "":
		found.token.code = token.code
		s.present(found)
		if token.code != test.Code {
			s.note("The fault still shows, though %s.", otherCode)
		}
	case found.exit.stalled:
		s.conclude(lab.Inconclusive, s.describeStall(found.exit))
	case token.code != test.Code:
		s.conclude(lab.Inconclusive, otherCode+". Its schedule passed, but that does not show that the fault is gone; search again without --replay")
	case !test.Race:
		s.conclude(lab.Inconclusive, "the schedule passed this time; if its fault was a data race, replay it with the race detector on")
	default:
		s.conclude(lab.Inconclusive, "the schedule passed this time: "+s.whyNotExact())
	}
	return s.finish(err)
}

// tokenFor returns the token of a process's last schedule.
func (s *search) tokenFor(j job, result exit) Token {
	token := Token{
		code: s.test.Code, test: hashName(s.test.Name), seed: j.plan.Seed, number: result.Number,
		late: j.plan.Late, switches: result.switches, company: j.company, round: result.Rounds,
		occurrence: j.plan.Occurrence, trueTime: j.plan.TrueTime,
	}
	if result.fault(0).kind == timeline.Endless {
		token.longest = result.Longest
	}
	if result.Switches > protocol.MaxSwitches && !j.plan.Replay {
		token = token.drawnAgain(result.Length)
	}
	return token
}

// drawnAgain returns a token whose switches are drawn from its seed, as they first were.
func (t Token) drawnAgain(length int64) Token {
	t.switches = nil
	t.length = max(length, 1)
	return t
}

// examine follows up on a process that met a fault. It concludes the search if the fault is real.
func (s *search) examine(ctx context.Context, j job, result exit) error {
	found, err := s.confirm(ctx, j, result, 0)
	if err != nil {
		return err
	}
	if found.kind == "" {
		if err := s.dismiss(ctx, j, result, found.exit); err != nil {
			return err
		}
		if s.report.Status != "" || found.exit.Ended == 0 {
			return nil
		}
		return s.passed(ctx, found.token.job(), found.exit)
	}
	if result.Number == 0 && s.Company == Alone && found.kind != timeline.Race {
		helped, err := s.findCompany(ctx, j)
		if err != nil || helped {
			return err
		}
	}
	return s.explain(ctx, found, result)
}

// findCompany runs a plain schedule that has failed alone with the tests that go test would
// run before or beside it. If it passes with either, it reports that, and the search keeps them.
func (s *search) findCompany(ctx context.Context, j job) (bool, error) {
	notes := map[Company]string{
		AfterEarlier:   "The test fails unless the tests before it have run, so they ran first.",
		BesideParallel: "The test fails unless the other parallel tests run beside it, so they did.",
	}
	for _, j.company = range []Company{AfterEarlier, BesideParallel} {
		if s.others(j.company) == "" {
			continue
		}
		result, err := s.run(ctx, j)
		if err != nil {
			return false, err
		}
		if result.Ended > 0 && result.fault(0) == (fault{}) {
			s.Company = j.company
			s.learn(result)
			s.note("%s", notes[j.company])
			return true, s.passed(ctx, j, result)
		}
	}
	return false, nil
}

// confirm replays a process's last schedule in a new process. If the fault does not
// show there, the finding has none, and holds the last replay.
func (s *search) confirm(ctx context.Context, j job, result exit, leak uint32) (finding, error) {
	token := s.tokenFor(j, result)
	token.leak = leak
	found, err := s.reproduce(ctx, token)
	drift := time.Duration(result.Epoch - currentEpoch())
	if err != nil || found.kind != "" || s.uses != 0 || result.Hurried || drift > mostDrift {
		return found, err
	}
	// The test may seed its random numbers from the clock.
	token.epoch = result.Epoch
	return s.reproduce(ctx, token)
}

// reproduce runs a token's schedule thoroughly. The finding has no fault if none showed.
func (s *search) reproduce(ctx context.Context, token Token) (finding, error) {
	return s.replay(ctx, token, token.job(), fault{})
}

// trace is a slower reproduce, that leaves a trace in the runner's memory. The finding
// has no fault unless the wanted one showed; the zero fault stands for any.
func (s *search) trace(ctx context.Context, token Token, wanted fault) (finding, error) {
	j := token.job()
	j.plan.Tracing = true
	found, err := s.replay(ctx, token, j, wanted)
	if found.exit.Outcome == protocol.TestFailed && found.kind != "" && s.memory.Trace.EventCount > protocol.MaxEvents {
		j.plan.TraceToFailure = true
		return s.replay(ctx, token, j, wanted)
	}
	return found, err
}

func (s *search) replay(ctx context.Context, token Token, j job, wanted fault) (finding, error) {
	j.plan.Thorough = true
	for try := 1; ; try++ {
		result, err := s.run(ctx, j)
		if err != nil {
			return finding{}, err
		}
		s.uses |= result.Uses
		met := result.fault(token.leak)
		if met.kind != "" && met == cmp.Or(wanted, met) {
			return finding{fault: met, token: token, exit: result}, nil
		}
		if s.uses == 0 || result.stalled || try == inexactTries {
			return finding{token: token, exit: result}, nil
		}
	}
}

// dismiss changes the search after a fault that did not replay.
func (s *search) dismiss(ctx context.Context, j job, result, replayed exit) error {
	s.learn(replayed)
	s.spent += time.Duration(replayed.Searching)
	s.report.Elapsed += time.Duration(replayed.Searching)
	switch {
	case replayed.stalled:
		s.conclude(lab.Inconclusive, s.describeStall(replayed))
	case result.Hurried:
		s.steady = true
	case result.fault(0).kind == timeline.Endless && replayed.Ended > 0:
		// The schedule was only long, and the search now knows how long one can be.
	case result.Ended > 0:
		s.alone = true
		s.spent = 0 // Schedules are far slower from here on.
		s.note("The test does not repeat in one process, so each schedule after the first %d had its own.", s.report.Schedules)
		return s.checkCarryOver(ctx, j, result)
	default:
		s.noteUnreplayed(result)
	}
	return nil
}

// checkCarryOver runs a batch again whose last schedule met a fault that did not replay. If the
// earlier schedules caused it, they do so again. Otherwise it came by a chance that lab does not
// control, and may be real, so the test must not pass. What uses the outside never repeats so exactly.
func (s *search) checkCarryOver(ctx context.Context, j job, result exit) error {
	if s.uses != 0 {
		return nil
	}
	j.plan.Budget = 0
	j.plan.Count = result.Ended + 1
	j.progress = nil
	again, err := s.run(ctx, j)
	if err == nil && again.fault(0) == (fault{}) {
		s.noteUnreplayed(result)
	}
	return err
}

func (s *search) noteUnreplayed(result exit) {
	if s.unreplayed == "" {
		s.unreplayed = fmt.Sprintf("schedule %d met a %s, but its replay did not: %s", result.Number+1, cmp.Or(result.fault(0).kind, timeline.Leak), s.whyNotExact())
		s.report.Output = lines(result.output)
	}
}

// explain shrinks a finding, and concludes the search with it. first is the process that first met it.
func (s *search) explain(ctx context.Context, found finding, first exit) error {
	small, err := s.shrink(ctx, found)
	if err != nil {
		return err
	}
	tokens := []Token{small, found.token}
	if len(small.switches) > mostWrittenSwitches && first.Number > 0 {
		tokens = append([]Token{found.token.drawnAgain(first.Length)}, tokens...)
	}
	for _, token := range tokens {
		again, err := s.trace(ctx, token, found.fault)
		if err != nil {
			return err
		}
		if again.kind != "" {
			s.present(again)
			return nil
		}
	}
	s.noteUnreplayed(found.exit)
	return nil
}

// present concludes the search with a finding whose trace is in the runner's memory.
func (s *search) present(found finding) {
	story := timeline.Tell(timeline.Case{
		Kind: found.kind, Test: s.test.Name, Dir: s.test.Dir, GOROOT: s.test.GOROOT,
		Trace: &s.memory.Trace, Phase: found.exit.faultPhase(), Leak: found.token.leak,
		Output: found.exit.output, End: found.exit.describeEnd(),
	})
	s.report.Finding = &runs.Finding{
		Kind: string(story.Kind), Replay: found.token.String(), Threads: story.Threads, Steps: story.Steps, Cause: story.Cause,
		Excerpts: story.Excerpts,
	}
	s.report.Output = lines(story.Output)
	switch found.kind {
	case timeline.Failure, timeline.Panic, timeline.Race:
		s.conclude(lab.Failed, story.Message)
	default:
		s.conclude(lab.Hung, story.Message)
	}
}

func lines(text string) []string {
	if text == "" {
		return nil
	}
	return strings.Split(strings.TrimSuffix(text, "\n"), "\n")
}

func (s *search) whyNotExact() string {
	if s.uses != 0 {
		return "the test " + outsideCauses(s.uses)
	}
	return "the test depends on something that lab does not control, such as a finalizer, or the order of a large map whose keys are pointers"
}

// faultPhase returns the phase of a process's fault. After a test has failed, the process goes on to its end.
func (e exit) faultPhase() protocol.Phase {
	if e.Outcome == protocol.TestFailed {
		return protocol.Testing
	}
	return e.Phase
}

// describeEnd says how a process ended.
func (e exit) describeEnd() string {
	if e.signal != "" {
		return "the process was ended by a signal (" + e.signal + ")"
	}
	return fmt.Sprintf("the process exited with status %d", e.code)
}

// describeStall says why a process was killed. It must be the runner's latest.
func (s *search) describeStall(result exit) string {
	const advice = "; if it needs longer, raise --stall"
	if result.Computing != 0 {
		place := timeline.Place(&s.memory.Trace, result.Computing, s.test.GOROOT)
		return fmt.Sprintf("a goroutine computed for %v at %s without synchronising, so lab cannot tell whether it ever ends%s", s.stall, place, advice)
	}
	cause := "waits for something outside the process"
	if result.Uses != 0 {
		cause = outsideCauses(result.Uses)
	}
	return fmt.Sprintf("the test stopped getting anywhere, and lab cannot tell whether it ever ends, because it %s%s", cause, advice)
}
