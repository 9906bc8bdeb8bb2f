package timeline

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/contentionlab/contentionlab/internal/gotest/patch/protocol"
)

// A recorder writes a trace as the scheduler would.
type recorder struct {
	*protocol.Trace
	texts map[string]uint32
}

func newRecorder() recorder { return recorder{&protocol.Trace{TextSize: 1}, map[string]uint32{}} }

func (r recorder) text(text string) uint32 {
	if r.texts[text] == 0 {
		r.texts[text] = r.TextSize
		r.TextSize += uint32(copy(r.Text[r.TextSize:], text+"\x00"))
	}
	return r.texts[text]
}

// call returns the stack of a call into the standard library from a line of the user's.
func (r recorder) call(callee, file string, line int) uint32 {
	return r.text(fmt.Sprintf("%s\t/go/src/sync/mutex.go\t1\nexample.com/pool.work\t%s\t%d\n", callee, file, line))
}

func (r recorder) add(event protocol.Event) {
	event.Time = r.EventCount
	r.Events[min(r.EventCount, protocol.EventRing+r.EventCount%protocol.EventRing)] = event
	r.EventCount++
	switch record := &r.Goroutines[event.Goroutine]; {
	case event.Op == protocol.OpWait:
		record.LastWait = event
	case event.Op < protocol.OpPause:
		record.LastStep = event
	}
}

func (r recorder) start(stack uint32) uint32 {
	r.GoroutineCount++
	r.Goroutines[r.GoroutineCount] = protocol.Goroutine{Number: r.GoroutineCount, Stack: stack}
	return r.GoroutineCount
}

const lockAddress = 0x1000

func (r recorder) lock(goroutine uint32, file string, line int, blocks bool) {
	stack := r.call("sync.(*Mutex).Lock", file, line)
	r.add(protocol.Event{Op: protocol.OpRun, Goroutine: goroutine})
	r.add(protocol.Event{Op: protocol.OpLock, Goroutine: goroutine, Stack: stack, Object: lockAddress})
	if blocks {
		r.add(protocol.Event{Op: protocol.OpWait, Goroutine: goroutine, Stack: stack, Detail: int64(r.text("sync.Mutex.Lock"))})
	}
}

func (r recorder) tell(kind Kind, output string) Story {
	return Tell(Case{Kind: kind, Test: "TestPool", Dir: "/pool", GOROOT: "/go", Trace: r.Trace, Phase: protocol.Testing, Output: output})
}

func (s Story) lines() []string {
	var lines []string
	for _, step := range s.Steps {
		lines = append(lines, fmt.Sprintf("%d %s:%d %s", step.Thread, step.File, step.Line, step.Action))
	}
	return lines
}

func wantLines(t *testing.T, story Story, want ...string) {
	t.Helper()
	if got := story.lines(); !slices.Equal(got, want) {
		t.Errorf("got\n%s\nwant\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

func TestSourcesMayBeMissingOrChanged(t *testing.T) {
	changed := filepath.Join(t.TempDir(), "other", "pool.go")
	if err := os.Mkdir(filepath.Dir(changed), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(changed, []byte("package pool\nfunc {{ select { x\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	r := newRecorder()
	holder, waiter := r.start(0), r.start(0)
	r.lock(holder, changed, 2, false)
	r.add(protocol.Event{Op: protocol.OpExit, Goroutine: holder})
	r.lock(waiter, "/pool/pool.go", 88, true)
	wantLines(t, r.tell(Deadlock, ""),
		"1 other/pool.go:2 locks the mutex, and ends",
		"2 pool.go:88 waits to lock the mutex that goroutine 1 holds though it has ended, and never wakes")
}

func TestWaitThatTheRingHasLostIsStillTold(t *testing.T) {
	r := newRecorder()
	spinner, waiter := r.start(0), r.start(0)
	load := protocol.Event{Op: protocol.OpLoad, Goroutine: spinner, Stack: r.call("sync/atomic.(*Bool).Load", "/pool/pool.go", 11), Object: 0x2000}
	r.lock(spinner, "/pool/pool.go", 10, false)
	for range protocol.EventRing + 10 {
		r.add(load)
	}
	r.lock(waiter, "/pool/pool.go", 20, true)
	r.add(protocol.Event{Op: protocol.OpRun, Goroutine: spinner})
	for range protocol.EventRing + 10 {
		r.add(load)
	}
	wantLines(t, r.tell(Endless, ""),
		"1 pool.go:10 locks the mutex",
		"1 pool.go:11 loads an atomic = false",
		"2 pool.go:20 waits to lock the mutex that goroutine 1 holds, and never wakes",
		"1 pool.go:11 goes round this loop for ever")
}

func TestHangBesideATickerIsADeadlock(t *testing.T) {
	for _, c := range []struct {
		name, file string
		op         protocol.Op
		want       Kind
	}{
		{"a ticker", "/pool/pool_test.go", protocol.OpReceive, Deadlock},
		{"a library that sleeps", "/pool/pool.go", protocol.OpSleep, Deadlock},
		{"a test that polls", "/pool/pool_test.go", protocol.OpSleep, Endless},
	} {
		r := newRecorder()
		r.lock(r.start(0), "/pool/pool.go", 5, true)
		periodic := r.start(r.call("runtime.newproc", c.file, 8))
		stack := r.call("time.Sleep", c.file, 9)
		for range 1000 {
			r.add(protocol.Event{Op: protocol.OpWake, Detail: int64(periodic)})
			r.add(protocol.Event{Op: protocol.OpRun, Goroutine: periodic})
			r.add(protocol.Event{Op: c.op, Goroutine: periodic, Stack: stack, Object: 0x2000})
			r.add(protocol.Event{Op: protocol.OpWait, Goroutine: periodic, Stack: stack})
			r.add(protocol.Event{Op: protocol.OpLeap})
		}
		story := r.tell(Endless, "")
		if story.Kind != c.want || !strings.Contains(story.Message, "at pool.go:5 goroutine 1 waits to lock") {
			t.Errorf("beside %s, got a %s: %s", c.name, story.Kind, story.Message)
		}
	}
}

func TestOnlyTheLastRoundIsTold(t *testing.T) {
	r := newRecorder()
	test := r.start(0)
	const engine = "github.com/contentionlab/contentionlab/internal/engine.run\t/lab/internal/engine/run.go\t5\n"
	for round := range int64(100) {
		r.add(protocol.Event{Op: protocol.OpRound})
		var actor uint32
		for range 2 {
			actor = r.start(r.text(engine))
			r.add(protocol.Event{Op: protocol.OpGo, Goroutine: test, Stack: r.text(engine), Detail: int64(actor)})
		}
		r.add(protocol.Event{Op: protocol.OpLock, Goroutine: actor, Object: lockAddress, Stack: r.text(engine)})
		r.add(protocol.Event{
			Op: protocol.OpStore, Goroutine: actor, Object: 0x2000, Detail: int64(protocol.Int64Value), After: round,
			Stack: r.call("sync/atomic.(*Int64).Store", "/pool/pool.go", 7),
		})
		r.add(protocol.Event{Op: protocol.OpExit, Goroutine: actor})
	}
	r.add(protocol.Event{Op: protocol.OpFail, Goroutine: test, Stack: r.text(engine + "example.com/pool.TestPool\t/pool/pool_test.go\t30\n")})
	story := r.tell(Failure, `--- FAIL: TestPool (0.00s)
    pool_test.go:30: 
        	Error Trace:	/pool/pool_test.go:30
        	Error:      	Should be true
        	Test:       	TestPool
FAIL
`)
	wantLines(t, story, "2 pool.go:7 stores an atomic = 99, and ends", "1 pool_test.go:30 fails the test: Should be true")
	if want := "goroutine 2: thread 2, work, first seen at pool.go:7"; story.Threads[1] != want {
		t.Errorf("the heading is %q; want %q", story.Threads[1], want)
	}
}

func TestPreemptionsAreShownWithWhatFollowsThem(t *testing.T) {
	r := newRecorder()
	g := r.start(0)
	cancel := r.call("context.WithCancel.func1", "/pool/pool.go", 3)
	r.add(protocol.Event{Op: protocol.OpPreempt, Goroutine: g, Stack: r.call("testing.(*common).Log", "/pool/pool.go", 2), Detail: int64(protocol.OpPause)})
	r.add(protocol.Event{Op: protocol.OpPreempt, Goroutine: g, Stack: cancel, Detail: int64(protocol.OpCancel)})
	r.add(protocol.Event{Op: protocol.OpCancel, Goroutine: g, Stack: cancel, Object: 0x2000})
	r.add(protocol.Event{Op: protocol.OpCancel, Goroutine: g, Stack: cancel, Object: 0x3000})
	r.lock(g, "/pool/pool.go", 4, true)
	story := r.tell(Deadlock, "")
	wantLines(t, story,
		"1 pool.go:2 is preempted",
		"1 pool.go:3 is preempted before it can cancel a context",
		"1 pool.go:3 cancels a context",
		"1 pool.go:4 waits to lock the mutex, and never wakes")
	if want := "It takes 2 preemptions: goroutine 1 at pool.go:2 (step 1) and goroutine 1 at pool.go:3 (step 2)."; story.Cause != want {
		t.Errorf("the cause is %q; want %q", story.Cause, want)
	}
}

func TestFaultOutsideTheTestSaysSo(t *testing.T) {
	r := newRecorder()
	r.lock(r.start(0), "/pool/pool.go", 5, true)
	story := Tell(Case{Kind: Deadlock, GOROOT: "/go", Trace: r.Trace, Phase: protocol.SettingUp})
	if !strings.Contains(story.Message, "in an init function or TestMain: deadlock: at pool.go:5") {
		t.Errorf("the message is %q", story.Message)
	}
}

// A process can die at any moment, and a wrapped ring leaves events without those that they follow.
func TestEventsInAnyOrderGiveAShortStory(t *testing.T) {
	const output = "WARNING: DATA RACE\nRead at 0x1000 by goroutine 7:\n\nPrevious write at 0x1000 by main goroutine:\n\npanic: deadlock: x\n"
	callees := []string{"sync.(*Mutex).Lock", "sync.(*WaitGroup).Go", "io.Copy", "testing.(*T).Run"}
	reasons := []string{condReason, writerReason, "sync.Mutex.Lock", "select"}
	r := newRecorder()
	for seed := range uint64(100) {
		random := rand.New(rand.NewPCG(seed, 0))
		r.EventCount = 0
		r.GoroutineCount = 0
		goroutines := 1 + random.Uint32N(40)
		for range goroutines {
			r.start(r.call("runtime.newproc", "/pool/pool.go", random.IntN(40)))
		}
		for range seed * 5 {
			event := protocol.Event{
				Op: protocol.Op(1 + random.IntN(int(protocol.OpQuit))), Goroutine: random.Uint32N(goroutines + 1),
				Stack:  r.call(callees[random.IntN(len(callees))], "/pool/pool.go", 1+random.IntN(3)),
				Object: lockAddress * random.Uint64N(3), Detail: random.Int64N(int64(goroutines) + 1), Before: random.Int64N(3) - 1,
			}
			r.add(event)
			if random.IntN(3) == 0 {
				event.Op = protocol.OpWait
				event.Detail = int64(r.text(reasons[random.IntN(len(reasons))]))
				r.add(event)
			}
		}
		for _, kind := range []Kind{Failure, Panic, Race, Deadlock, Endless, Leak} {
			story := r.tell(kind, output)
			if len(story.Steps) > mostSteps || story.Message == "" {
				t.Fatalf("seed %d, %s: %d steps, and the message %q", seed, kind, len(story.Steps), story.Message)
			}
		}
	}
}
