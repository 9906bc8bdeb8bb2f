package explore

import (
	"context"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/contentionlab/contentionlab/internal/gotest/patch/protocol"
	"github.com/contentionlab/contentionlab/internal/gotest/toolchain/toolchaintest"
	"github.com/contentionlab/contentionlab/lab"
)

// build builds a package under testdata/cases, and returns a Test that lacks only its name.
func build(t *testing.T, folder string, race bool) Test {
	t.Helper()
	binary := toolchaintest.Build(t, filepath.Join("testdata", "cases", folder), race)
	return Test{Binary: binary.Path, Dir: binary.Dir, Race: race, GOROOT: binary.GOROOT, Code: binary.Code}
}

func explore(t *testing.T, test Test, search Search) Report {
	t.Helper()
	report, err := Explore(t.Context(), test, search, func(int64) {})
	if err != nil {
		t.Fatal(err)
	}
	return report
}

func replay(t *testing.T, test Test, text string) Report {
	t.Helper()
	token, err := ParseToken(text)
	if err != nil {
		t.Fatal(err)
	}
	report, err := Replay(t.Context(), test, token)
	if err != nil {
		t.Fatal(err)
	}
	return report
}

// wants matches the comments before a test in testdata/cases, and its name. The first
// word is a kind of finding, or "pass", "once" (it passes in one schedule) or "inconclusive".
var wants = regexp.MustCompile(`// want: (.*)\n(?:// want with leaks: (.*)\n)?func (\w+)`)

func TestSearchesFindWhatTheCasesSay(t *testing.T) {
	folders := []string{"setup", "twice", "old"}
	if !testing.Short() {
		folders = append(folders, "plain") // It has most of the cases.
	}
	for _, folder := range folders {
		t.Run(folder, func(t *testing.T) {
			test := build(t, folder, true)
			files, _ := filepath.Glob("*_test.go")
			checked := 0
			for _, file := range files {
				text, err := os.ReadFile(file)
				if err != nil {
					t.Fatal(err)
				}
				for _, match := range wants.FindAllStringSubmatch(string(text), -1) {
					checked++
					test := test
					test.Name = match[3]
					t.Run(test.Name, func(t *testing.T) {
						t.Parallel()
						check(t, test, match[1], false)
						if match[2] != "" {
							check(t, test, match[2], true)
						}
					})
				}
			}
			if checked == 0 {
				t.Error("no test says what it wants")
			}
		})
	}
}

func check(t *testing.T, test Test, want string, leaks bool) {
	t.Helper()
	want, detail, _ := strings.Cut(want, ", ")
	if earlier, ok := strings.CutPrefix(detail, "after "); ok {
		test.Selected = earlier
	}
	if other, ok := strings.CutPrefix(detail, "beside "); ok {
		test.Parallel = other
	}
	search := Search{Seed: 1, Late: 100 * time.Microsecond, Leaks: leaks, Schedules: 20_000}
	if want == "race" && test.Parallel != "" {
		search.Company = BesideParallel
	}
	switch want {
	case "pass":
		search.Duration = 100 * time.Millisecond
	case "inconclusive":
		search.Stall = 2 * time.Second
		search.Duration = 100 * time.Millisecond
	}
	report := explore(t, test, search)

	got := string(report.Status)
	switch {
	case report.Finding != nil:
		got = report.Finding.Kind
	case report.Status == lab.Passed && want == "once" && report.Schedules == 1:
		got = "once"
	case report.Status == lab.Passed:
		got = "pass"
	}
	if got != want {
		t.Fatalf("got %s after %d schedules, want %s: %s\n%s", got, report.Schedules, want, report.Message, strings.Join(report.Output, "\n"))
	}
	inexact := slices.ContainsFunc(report.Notes, func(note string) bool { return strings.Contains(note, "not exact") })
	if detail == "not exact" && !inexact {
		t.Errorf("the notes are %q", report.Notes)
	}
	if report.Finding != nil && !inexact {
		again := replay(t, test, report.Finding.Replay)
		if again.Finding == nil || again.Finding.Kind != got {
			t.Errorf("the replay is %s: %s", again.Status, again.Message)
		}
	}
}

func TestFindingsAreSmallAndRepeat(t *testing.T) {
	test := build(t, "plain", false)
	search := Search{Seed: 7, Schedules: 1000}
	// Each of these needs exactly one preemption.
	for _, test.Name = range []string{"TestAtomicFunctions", "TestLockOrder", "TestSyncMap", "TestWorkerFallsBehind"} {
		report := explore(t, test, search)
		if report.Finding == nil {
			t.Fatalf("%s is %s", test.Name, report.Status)
		}
		token, _ := ParseToken(report.Finding.Replay)
		if preemptions(token) != 1 {
			t.Errorf("%s has the switches %+v", test.Name, token.switches)
		}
		if same := explore(t, test, search); same.Schedules != report.Schedules || !reflect.DeepEqual(same.Finding, report.Finding) {
			t.Errorf("%s: the same seed gave %+v, then %+v", test.Name, report.Finding, same.Finding)
		}
		if again := replay(t, test, report.Finding.Replay); !reflect.DeepEqual(again.Finding, report.Finding) {
			t.Errorf("%s: the finding was %+v, and its replay %+v", test.Name, report.Finding, again.Finding)
		}
	}

	t.Run("a token from other code says so", func(t *testing.T) {
		token := explore(t, test, search).Finding.Replay
		changed := test
		changed.Code[0]++
		if report := replay(t, changed, token); report.Status != lab.Failed || !strings.Contains(report.Notes[0], "other code") {
			t.Errorf("with the fault still there, got %+v", report)
		}
		changed.Name = "TestSynctest"
		if report := replay(t, changed, token); report.Status != lab.Inconclusive || !strings.Contains(report.Message, "other code") {
			t.Errorf("with the fault gone, got %+v", report)
		}
	})

	t.Run("timers are not early with no lateness", func(t *testing.T) {
		test.Name = "TestEarlyTimeout"
		if report := explore(t, test, search); report.Status != lab.Passed {
			t.Errorf("got %+v", report)
		}
	})

	t.Run("a search counts its schedules", func(t *testing.T) {
		test.Name = "TestParallelSubtests"
		if report := explore(t, test, search); report.Status != lab.Passed || report.Schedules != search.Schedules {
			t.Errorf("got %+v", report)
		}
	})

	t.Run("a search can be cancelled", func(t *testing.T) {
		test.Name = "TestComputesForEver"
		ctx, cancel := context.WithCancel(t.Context())
		report, err := Explore(ctx, test, search, func(int64) { cancel() })
		if err != nil || report.Status != lab.Cancelled {
			t.Errorf("got %+v, %v", report, err)
		}
	})
}

func TestTokensSurviveTheirText(t *testing.T) {
	token := Token{
		code: [4]byte{1, 2, 3, 4}, test: hashName("TestA"), seed: 1 << 63, number: 9, late: 100, epoch: 1e18, longest: 5, leak: 1 << 31, company: AmongAll,
		occurrence: 2, trueTime: true,
		switches: []protocol.Switch{{Key: 1<<protocol.KeyBits - 1, To: 7, Preempts: true, Suspends: true}, {Key: 1, Delay: 40}},
	}
	text := token.String()
	back, err := ParseToken(" " + text + "\r\n")
	if err != nil || !reflect.DeepEqual(back, token) || !back.IsFor("TestA") || back.IsFor("TestB") {
		t.Fatalf("got %+v, %v", back, err)
	}
	for _, damaged := range []string{"", "lab1", text[1:], text[:len(text)-4], strings.ToLower(text)} {
		if _, err := ParseToken(damaged); err == nil {
			t.Errorf("%q was taken for a token", damaged)
		}
	}
}
