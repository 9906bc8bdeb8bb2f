package scripting

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/lab/runs"
	"github.com/contentionlab/contentionlab/scripting/internal/ir"
)

var testFuncs = map[string]Func{
	"sum": func(args ...int64) (sum int64, _ error) {
		for _, n := range args {
			sum += n
		}
		return sum, nil
	},
	"broken": func(...int64) (int64, error) { return 0, errors.New("out of order") },
}

func load(t testing.TB, text string) ([]*Workload, error) {
	return Load(t.Context(), runs.Request{File: "test.lua", Script: text}, Options{Funcs: testFuncs})
}

func loadOne(t testing.TB, req runs.Request, opts Options) *Workload {
	t.Helper()
	workloads, err := Load(t.Context(), req, opts)
	if err != nil {
		t.Fatal(err)
	}
	return workloads[0]
}

func run(t testing.TB, w *Workload) lab.Result {
	t.Helper()
	res, err := w.Run(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return res
}

func wantError(t *testing.T, err error, pattern string) {
	t.Helper()
	if err == nil || !regexp.MustCompile(pattern).MatchString(err.Error()) {
		t.Errorf("got error %v, want one that matches %q", err, pattern)
	}
}

// checkProgram checks what ir.Func promises to the VM and the model.
func checkProgram(t *testing.T, p *ir.Program) {
	t.Helper()
	funcs := p.Actors
	if p.Outcome != nil {
		funcs = append([]ir.Func{*p.Outcome}, funcs...)
	}
	for _, f := range funcs {
		for pc, in := range f.Code {
			for _, next := range f.Next(pc) {
				if next >= len(f.Code) {
					t.Fatalf("instruction %d runs off the end: %+v", pc, f.Code)
				}
			}
			if in.Op.HasDst() && (in.Dst == ir.ID || int(in.Dst) >= f.Regs) {
				t.Fatalf("instruction %d writes register %d of %d", pc, in.Dst, f.Regs)
			}
		}
		live := f.Live()
		for r := ir.ID + 1; int(r) < f.Regs; r++ {
			if live.At(0, r) {
				t.Fatalf("register %d is read before it is written: %+v", r, f.Code)
			}
		}
	}
}

// A chunk is one script of a file in testdata, where lines of --- part them.
// It must pass, unless a line of it ends in "--> refused: PATTERN", for an
// error from Load, or in "--> failed: PATTERN". The message must name that line.
type chunk struct {
	name, text string // the text starts with as many newlines as keep its line numbers
	line       int
	verdict    string
	pattern    string
}

var expectation = regexp.MustCompile(`--> (refused|failed): (.*)`)

func chunks(t testing.TB) []chunk {
	files, _ := filepath.Glob("testdata/*.lua")
	if len(files) == 0 {
		t.Fatal("no scripts in testdata")
	}
	var all []chunk
	for _, file := range files {
		data, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		lines := 0
		for text := range strings.SplitSeq(string(data), "\n---\n") {
			c := chunk{name: fmt.Sprintf("%s:%d", filepath.Base(file), lines+1), text: strings.Repeat("\n", lines) + text}
			if m := expectation.FindStringSubmatchIndex(c.text); m != nil {
				c.line, c.verdict, c.pattern = 1+strings.Count(c.text[:m[0]], "\n"), c.text[m[2]:m[3]], c.text[m[4]:m[5]]
				c.text = c.text[:m[0]] + c.text[m[1]:] // or the quoted line would match itself
			}
			all, lines = append(all, c), lines+strings.Count(text, "\n")+2
		}
	}
	return all
}

// prelude lets a chunk be brief. It is one line, put before the first.
const prelude = `local function fields() return { x = 0, y = 0, flag = false, v = lab.volatile(0), n = lab.atomic(0), m = lab.atomic(0), ` +
	`on = lab.atomic(false), mu = lab.mutex(), rw = lab.rwmutex(), ch = lab.chan(2), a = lab.array(3, 0), ` +
	`counts = lab.array(2, lab.atomic(0)), locks = lab.array(2, lab.mutex()) } end ` +
	`local function idle() end ` +
	`local function actor(f) return { state = fields(), actors = { f } } end ` +
	`local function hook(f) return { state = fields(), actors = { idle }, after = f } end ` +
	`local function both(f) return { actor(f), hook(f) } end `

func TestScripts(t *testing.T) {
	for _, c := range chunks(t) {
		t.Run(c.name, func(t *testing.T) {
			want := fmt.Sprintf(`^test\.lua:%d: .*%s`, c.line, c.pattern)
			workloads, err := load(t, prelude+c.text)
			if c.verdict == "refused" {
				wantError(t, err, want)
				return
			}
			if err != nil {
				t.Fatal(err)
			}
			for _, w := range workloads {
				checkProgram(t, w.program)
				switch res := run(t, w); {
				case c.verdict == "failed" && res.Status == lab.Failed:
					wantError(t, errors.New(res.Message), want)
				case c.verdict == "failed" || res.Status != lab.Passed:
					t.Errorf("%s is %s: %s", res.Name, res.Status, res.Message)
				}
			}
		})
	}
}

func FuzzLoad(f *testing.F) {
	for _, c := range chunks(f) {
		f.Add(strings.TrimSpace(c.text))
	}
	f.Add(randomProgram(1))
	f.Fuzz(func(t *testing.T, text string) {
		req := runs.Request{File: "test.lua", Script: prelude + text, Settings: runs.Settings{Stall: time.Second}}
		workloads, err := Load(t.Context(), req, Options{Funcs: testFuncs})
		if err != nil && (!strings.HasPrefix(err.Error(), "test.lua:") || strings.Contains(err.Error(), "runtime error")) {
			t.Fatalf("a poor error: %v", err)
		}
		for _, w := range workloads {
			checkProgram(t, w.program)
		}
	})
}

func runScript(t testing.TB, text string) lab.Result {
	t.Helper()
	return run(t, loadOne(t, runs.Request{File: "test.lua", Script: text}, Options{Funcs: testFuncs}))
}
