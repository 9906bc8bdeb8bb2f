package timeline_test

import (
	"fmt"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/contentionlab/contentionlab/internal/gotest/explore"
	"github.com/contentionlab/contentionlab/internal/gotest/toolchain/toolchaintest"
	"github.com/contentionlab/contentionlab/lab/explain"
)

// A wanted is what the comments in testdata/cases say of one test's story.
type wanted struct {
	file, test, kind, message string
	steps                     map[int][]string // patterns, by line
}

var (
	faultComment = regexp.MustCompile(`^// (failure|panic|race|deadlock|endless|leak): (.*)`)
	testHeading  = regexp.MustCompile(`^func (Test\w+)`)
	noise        = regexp.MustCompile(`lab_|labTrue|LabRun|_testmain|src/runtime/|src/testing/testing|\+0x|created at`)
)

// readWanted reads a file of cases. The steps in a helper belong to the test that follows it.
func readWanted(t *testing.T, file string) []wanted {
	text, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	var all []wanted
	next := wanted{file: file, steps: map[int][]string{}}
	for i, line := range strings.Split(string(text), "\n") {
		if match := faultComment.FindStringSubmatch(line); match != nil {
			next.kind = match[1]
			next.message = strings.ReplaceAll(match[2], "FILE", file+`:\d+`)
		}
		if match := testHeading.FindStringSubmatch(line); match != nil {
			next.test = match[1]
		}
		if _, patterns, ok := strings.Cut(line, " // step: "); ok {
			next.steps[i+1] = strings.Split(patterns, " ;; ")
		}
		if line == "}" && next.test != "" {
			all = append(all, next)
			next = wanted{file: file, steps: map[int][]string{}}
		}
	}
	if len(all) == 0 {
		t.Fatalf("%s has no cases", file)
	}
	return all
}

func TestStoriesOfRealFaults(t *testing.T) {
	if testing.Short() {
		t.Skip("some of its traces have millions of steps")
	}
	binary := toolchaintest.Build(t, "testdata/cases", true)
	for _, want := range slices.Concat(readWanted(t, "hangs_test.go"), readWanted(t, "failures_test.go")) {
		t.Run(want.test, func(t *testing.T) {
			t.Parallel()
			test := explore.Test{Binary: binary.Path, Dir: binary.Dir, Name: want.test, Race: true, GOROOT: binary.GOROOT}
			search := explore.Search{Seed: 1, Schedules: 20_000, Late: 100 * time.Microsecond}
			report, err := explore.Explore(t.Context(), test, search, func(int64) {})
			if err != nil || report.Finding == nil {
				t.Fatalf("no finding: %+v, %v", report, err)
			}
			checkStory(t, report, want)
			checkReplay(t, test, report)
		})
	}
}

func checkStory(t *testing.T, report explore.Report, want wanted) {
	found := report.Finding
	if found.Kind != want.kind || !regexp.MustCompile(want.message).MatchString(report.Message) {
		t.Errorf("got a %s, %q; want a %s, %q", found.Kind, report.Message, want.kind, want.message)
	}
	for line, patterns := range want.steps {
		for _, pattern := range patterns {
			matches := func(step explain.Step) bool {
				onLine := step.Line == line || len(step.Calls) > 0 && step.Calls[0].Line == line
				return onLine && regexp.MustCompile(pattern).MatchString(step.Action)
			}
			if !slices.ContainsFunc(found.Steps, matches) {
				t.Errorf("no step on line %d matches %q", line, pattern)
			}
		}
	}
	if len(found.Steps) > 30 {
		t.Errorf("the timeline has %d steps", len(found.Steps))
	}
	quoted := map[int]bool{}
	for _, step := range found.Steps {
		for _, call := range step.Calls {
			quoted[call.Line] = true
		}
		hasHeading := step.Thread > 0 && strings.HasPrefix(found.Threads[step.Thread-1], fmt.Sprint("goroutine ", step.Thread))
		if !hasHeading || step.File != want.file || (step.Source == "") != quoted[step.Line] {
			t.Errorf("a step has the wrong thread, file or source: %+v", step)
		}
		quoted[step.Line] = true
	}
	if output := strings.Join(report.Output, "\n"); noise.MatchString(output) {
		t.Errorf("the output has noise:\n%s", output)
	}
	if t.Failed() {
		t.Logf("the finding is %+v", *found)
	}
}

func checkReplay(t *testing.T, test explore.Test, report explore.Report) {
	token, err := explore.ParseToken(report.Finding.Replay)
	if err != nil {
		t.Fatal(err)
	}
	again, err := explore.Replay(t.Context(), test, token)
	if err != nil || again.Message != report.Message || !reflect.DeepEqual(again.Finding, report.Finding) {
		t.Errorf("the replay tells another story (%v):\n%+v\n%+v", err, report.Finding, again.Finding)
	}
}
