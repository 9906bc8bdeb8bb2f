package condition

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/lab/runs"
)

// deadline is that of every scenario, in milliseconds.
const deadline = 5000

// A scenario is a wait, what happens to the store, and when and how the wait must end.
type scenario struct {
	name   string
	query  Query
	events []event
	endsAt int // milliseconds
	says   string
}

func play(t *testing.T, scenarios []scenario) {
	for _, s := range scenarios {
		t.Run(s.name, func(t *testing.T) { synctest.Test(t, s.play) })
	}
}

func (s scenario) play(t *testing.T) {
	source := &fakeSource{records: map[int64][]runs.Record{}}
	for _, e := range s.events {
		if e.ms == 0 {
			source.apply(e)
		} else {
			time.AfterFunc(time.Duration(e.ms)*time.Millisecond, func() { source.apply(e) })
		}
	}
	ctx, cancel := context.WithTimeout(t.Context(), deadline*time.Millisecond)
	defer cancel()
	began := time.Now()
	answer, err := Wait(ctx, source, s.query)
	said := answer.String()
	if err != nil {
		said = fmt.Sprint("error: ", err)
	}
	if took := time.Since(began).Milliseconds(); took != int64(s.endsAt) || !strings.Contains(said, s.says) {
		t.Errorf("after %d ms: %s\nwant after %d ms: %s", took, said, s.endsAt, s.says)
	}
	stored := 0
	for _, records := range source.records {
		stored += len(records)
	}
	if source.recordsServed != stored {
		t.Errorf("%d records were read of %d", source.recordsServed, stored)
	}
}

// afterRun returns events that begin with run 1 in the given status, with 9 cycles.
func afterRun(status lab.Status, more ...event) []event {
	return append([]event{submitted(0, 1), progress(0, 1, status, 9)}, more...)
}

func TestWaitForOneRun(t *testing.T) {
	const hold = 333 * time.Millisecond
	play(t, []scenario{
		{"at once", Query{Run: 1, Until: "count > 5"}, afterRun(lab.Passed),
			0, "condition met: run 1 (a) has status passed, count = 9 (cycles)"},
		{"at a commit", Query{Run: 1, Until: "count > 9"}, afterRun(lab.Running, progress(33, 1, lab.Running, 10)),
			33, "condition met"},
		{"a run to come", Query{Run: 1, Until: "done"}, []event{submitted(22, 1), progress(33, 1, lab.Passed, 1)},
			33, "condition met"},
		{"a timeout", Query{Run: 1, Until: "cycles > 9"}, afterRun(lab.Running),
			deadline, "timed out: run 1 (a) has status running, cycles = 9"},
		{"ended unmet", Query{Run: 1, Until: "count > 99"}, afterRun(lab.Running, progress(33, 1, lab.Passed, 9)),
			33, "cannot be met (the run has ended)"},
		{"died unmet", Query{Run: 1, Until: "count > 99", Every: time.Hour}, afterRun(lab.Running, progress(33, 1, lab.Interrupted, 9)),
			250, "status interrupted"},
		{"fail-if first", Query{Run: 1, Until: "done", FailIf: "count == 9"}, afterRun(lab.Passed),
			0, "cannot be met (count == 9 holds)"},
		{"held", Query{Run: 1, Until: "done", For: hold}, afterRun(lab.Passed),
			333, "condition met"},
		{"held anew", Query{Run: 1, Until: "count == 9", For: hold}, afterRun(lab.Running, progress(11, 1, lab.Running, 2), progress(22, 1, lab.Running, 9)),
			355, "condition met"},
		{"once", Query{Run: 1, Until: "done", Once: true}, afterRun(lab.Running),
			0, "timed out"},
		{"whatever is submitted", Query{Run: 1, Until: "done"}, afterRun(lab.Passed, submission(0, runs.Refused)),
			0, "condition met"},
	})
}

func TestWaitAnswersForTheLatestCommand(t *testing.T) {
	passed := Query{Until: `status == "passed"`, FailIf: `status == "failed"`}
	loading := submission(0, runs.Loading)
	play(t, []scenario{
		{"an empty store", Query{Until: "runs == 0"}, nil,
			deadline, "timed out (the store holds no run"},
		{"one that has ended", passed, afterRun(lab.Passed),
			250, "condition met: run 1"},
		{"one that has ended, at once", Query{Until: "done", Once: true}, afterRun(lab.Passed),
			0, "condition met: run 1"},
		{"one that met it only briefly", Query{Until: "not done"}, afterRun(lab.Running, progress(33, 1, lab.Passed, 9)),
			250, "condition met: run 1 (a) has status running"},
		{"a slow script", passed, afterRun(lab.Passed, loading, submitted(4000, 1), progress(4444, 2, lab.Failed, 1)),
			4444, "holds): run 2"},
		{"a submitter that starts late", passed, afterRun(lab.Passed, submission(249, runs.Loading), submitted(4000, 1), progress(4444, 2, lab.Failed, 1)),
			4444, "holds): run 2"},
		{"a quick one", passed, afterRun(lab.Failed, submitted(22, 1), progress(33, 2, lab.Passed, 1)),
			33, "condition met: run 2"},
		{"one behind a run in progress", Query{Until: "count > 5"}, afterRun(lab.Running, submission(11, runs.Loading), submitted(999, 1)),
			deadline, "timed out: run 2"},
		{"a script that does not load", passed, afterRun(lab.Passed, loading, submission(33, runs.Refused)),
			deadline, "timed out (the latest submission was refused"},
		{"one that did not load", Query{Until: "done", Name: "a", Once: true}, afterRun(lab.Passed, submission(0, runs.Refused)),
			0, "timed out (the latest submission was refused"},
		{"not another user's later mistake", passed, afterRun(lab.Running, submission(999, runs.Refused), progress(2222, 1, lab.Passed, 9)),
			2222, "condition met: run 1"},
		{"a name that only the earlier run lacks", Query{Until: "state.x > 0"}, afterRun(lab.Passed, submitted(33, 1)),
			deadline, "timed out: run 2"},
		{"a name that the latest run lacks", Query{Until: "state.x > 0"}, afterRun(lab.Passed),
			250, "error: bad condition for run 1"},
		{"a newer may meet it", Query{Until: "count > 99"}, afterRun(lab.Passed),
			deadline, "timed out"},
		{"only a new one", Query{Until: "done", New: true}, afterRun(lab.Passed),
			deadline, "no new run"},
		{"new, if running", Query{Until: "done", New: true}, afterRun(lab.Running, progress(333, 1, lab.Passed, 9)),
			333, "condition met"},
		{"by name", Query{Until: "runs == 1", Name: "a"}, afterRun(lab.Running, submitted(0, 1)),
			250, "met: run 1"},
	})
}

func TestWaitAnswersForAWholeGroup(t *testing.T) {
	suite := func(first lab.Status) []event {
		return []event{submitted(11, 2), progress(22, 1, first, 1), progress(33, 2, lab.Passed, 1)}
	}
	const passed = `status == "passed"`
	play(t, []scenario{
		{"all pass", Query{Until: passed}, suite(lab.Passed),
			33, "condition met: run 2 (b) has status passed; it is one of 2 runs watched"},
		{"the first fails", Query{Until: passed}, suite(lab.Failed),
			deadline, "timed out: run 1 (a) has status failed"},
		{"fail-if takes any", Query{Until: passed, FailIf: `status == "failed"`}, suite(lab.Failed),
			22, "holds): run 1"},
		{"a name chooses", Query{Until: passed, Name: "b"}, suite(lab.Failed),
			33, "condition met: run 2"},
		{"a record of the first", Query{Find: "value == 2"}, []event{submitted(11, 2), progress(22, 1, lab.Running, 1, 1, 2)},
			22, "condition met: run 1"},
	})
}

func TestWaitForARecord(t *testing.T) {
	five := afterRun(lab.Running, progress(0, 1, lab.Passed, 1, 1, 2, 3, 4, 5))
	play(t, []scenario{
		{"found later", Query{Run: 1, Find: "value % 4 == 0"}, afterRun(lab.Running, progress(0, 1, lab.Running, 1, 1, "x", 2.5), progress(33, 1, lab.Running, 1, 8)),
			33, "condition met"},
		{"found at its end", Query{Run: 1, Find: "value == 5"}, five,
			0, "condition met"},
		{"found in one check", Query{Run: 1, Find: "value == 5", Once: true}, five,
			0, "condition met"},
		{"misfits are counted", Query{Run: 1, Find: "value > 5"}, afterRun(lab.Running, progress(0, 1, lab.Passed, 1, 1, "x", true)),
			0, "could not be evaluated on 2 of 3 records"},
	})
}

func TestWaitReturnsErrors(t *testing.T) {
	errDisk := errors.New("disk on fire")
	oneRun := &fakeSource{}
	for _, e := range afterRun(lab.Running) {
		oneRun.apply(e)
	}
	for _, test := range []struct {
		source *fakeSource
		query  Query
		want   error
	}{
		{&fakeSource{err: errDisk}, Query{Until: "done"}, errDisk},
		{&fakeSource{}, Query{Until: "nonsense"}, ErrInvalid},
		{&fakeSource{}, Query{}, ErrInvalid},
		{&fakeSource{}, Query{Until: "done", Run: 1, New: true}, ErrInvalid},
		{oneRun, Query{Until: "state.x > 1", Run: 1}, ErrInvalid},
		{oneRun, Query{Until: "done", Run: 2}, runs.ErrNotFound},
	} {
		if _, err := Wait(t.Context(), test.source, test.query); !errors.Is(err, test.want) {
			t.Errorf("%+v: got %v", test.query, err)
		}
	}
}
