package vm_test

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/lab/runs"
)

// bundledStatements are those that bundles have stages for, and some that only look alike.
// In them each X stands for a variable, each K for a constant, and each CMP for a comparison.
var bundledStatements = []string{
	"X = X", "X = K", "X = X + K", "X = X + X", "X = X - X", "X = X % 4 + 1", "X = X % 4 + X", "X = X + X % 8", "X = X * 3 % 7",
	"i = X % 4 + 1", "i = X % 4 + 1; s.a[i] = s.a[i] + K; X = i", "i = X % 4 + 1; i = s.a[i] % 4 + 1; X = i",
	"X = s.a[i]", "s.a[i] = X", "s.a[i] = s.a[i] + X", "s.a[i] = X + s.a[i]", "s.b[i] = s.a[i] + K", "s.a[i] = s.a[5 - i] + 1",
	"u = s.a[i] + 1; s.a[i] = u", "u = s.a[i]; s.a[i] = u + u", "u = X + 1; u = s.a[i]; X = u", "s.r[i].n = s.r[i].n + 1; X = s.r[i].m",
	"if X CMP K then STATEMENT end", "if X CMP X then STATEMENT else STATEMENT end", "if K CMP X then STATEMENT; return end",
	"if X CMP lab.shl(1, 63) then STATEMENT end", "if X CMP lab.bnot(lab.shl(1, 63)) then STATEMENT end",
	"for _ = 1, 3 do STATEMENT end", "for _ = 1, i do STATEMENT; if X CMP K then break end end",
	"do local left = 3; while true do left = left - 1; if left == 0 then break end; STATEMENT end end",
	"s.mu:lock(); X = X + K; if X CMP K then s.mu:unlock(); return end; s.a[i] = X; s.mu:unlock()",
	"s.rw:rlock(); u = X; s.rw:runlock()", "s.rw:lock(); X = X + K; s.rw:unlock()",
}

// randomStatement fills in one of bundledStatements.
func randomStatement(random *rand.Rand) string {
	text := "STATEMENT"
	for _, blank := range []struct {
		name    string
		options []string
	}{
		{"STATEMENT", bundledStatements},
		{"CMP", []string{"<", "<=", "==", "~=", ">=", ">"}},
		{"X", []string{"u", "v", "s.x", "s.y"}},
		{"K", []string{"-1", "0", "1", "2", "5"}},
	} {
		for strings.Contains(text, blank.name) {
			text = strings.Replace(text, blank.name, blank.options[random.IntN(len(blank.options))], 1)
		}
	}
	return text
}

// Stress mode runs the same instructions one by one, over columns, so it is an independent check.
func TestBundlesDoWhatTheirInstructionsDo(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 150 {
		var body []string
		for range 12 {
			// A do block lets a return stand before other statements.
			body = append(body, "do "+randomStatement(random)+" end")
		}
		script := fmt.Sprintf(`local function work(s) local i, u, v = s.x %% 4 + 1, s.y, 1
			%s
			s.x, s.y = s.x + u, s.y + v end
			return { threads = 1, actors = { function(s) for _ = 1, 3 do work(s) end; work(s) end }, outcome = { "x", "y", "a", "b", "r" },
			state = { x = 2, y = -3, a = { 1, 5, 0, 2 }, b = lab.array(4, 0), r = lab.array(4, { n = 0, m = 1 }), mu = lab.mutex(), rw = lab.rwmutex() } }`,
			strings.Join(body, "\n"))
		bundled := run(t, script, runs.Settings{Mode: lab.Lockstep, Cycles: 1}, lab.Passed).Counts()
		plain := run(t, script, runs.Settings{Mode: lab.Stress, Cycles: 1, CPUs: 1}, lab.Passed).Counts()
		if !reflect.DeepEqual(bundled, plain) {
			t.Fatalf("bundles give %v, and columns %v, for\n%s", bundled, plain, script)
		}
	}
}

// The lock does not count a thread in a short critical section, yet those that wait for it must be let go.
func TestAFailureInAShortSectionEndsTheRun(t *testing.T) {
	defer goleak.VerifyNone(t, goleak.IgnoreCurrent())
	for body, want := range map[string]string{
		`s.mu:lock(); s.n = s.n + 1; assert(s.n < 5000, "too many"); s.mu:unlock()`:                                  "too many",
		`s.rw:lock(); s.n = s.n + 1; s.turn = 1 % (5000 - s.n); s.rw:unlock()`:                                       "division by zero",
		`s.rw:lock(); s.n = s.n + 1; s.rw:unlock(); s.rw:rlock(); assert(s.n < 5000, "too many"); s.rw:runlock()`:    "too many",
		`local i = s.turn; s.locks[i]:lock(); s.n = s.n + 1; s.flag:add(lab.random(s.n, 5000)); s.locks[i]:unlock()`: "the range is empty",
	} {
		message := run(t, safeScript(body, ""), runs.Settings{Mode: lab.Throughput, Duration: time.Minute}, lab.Failed).Message
		if !strings.Contains(message, want) {
			t.Errorf("%s: message %q, want %q", body, message, want)
		}
	}
}

func TestAFailureEndsWaitsOnChannels(t *testing.T) {
	defer goleak.VerifyNone(t, goleak.IgnoreCurrent())
	const script = `return { mode = "throughput", duration = "1m", threads = 3,
		state = { empty = lab.chan(2), full = lab.chan(2), unbuffered = lab.chan() }, actors = {
		function(s) s.empty:recv() end, function(s) s.full:send(1) end, function(s) s.unbuffered:send(1) end,
		{ function(s) lab.sleep("5ms"); error("planted") end, copies = 1 } } }`
	if message := run(t, script, runs.Settings{}, lab.Failed).Message; !strings.Contains(message, "planted") {
		t.Error(message)
	}
}
