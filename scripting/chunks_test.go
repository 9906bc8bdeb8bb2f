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

// A chunk is one script of a file in testdata, where lines of --- part them.
// It must pass, unless a line of it ends in "--> refused: PATTERN", for an
// error from Load, or in "--> failed: PATTERN". The message must name that line.
type chunk struct {
	name    string
	text    string // it starts with as many newlines as keep its line numbers
	verdict string // "refused", "failed", or "" for a pass
	message string // a pattern, with the file and line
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
	for _, c := range readChunks(t) {
		t.Run(c.name, func(t *testing.T) {
			workloads, err := load(t, prelude+c.text)
			if c.verdict == "refused" {
				wantError(t, err, c.message)
				return
			}
			if err != nil {
				t.Fatal(err)
			}
			want := lab.Passed
			if c.verdict == "failed" {
				want = lab.Failed
			}
			for _, w := range workloads {
				checkProgram(t, w.program)
				result := run(t, w)
				if result.Status != want {
					t.Errorf("%s is %s, want %s: %s", result.Name, result.Status, want, result.Message)
				} else if want == lab.Failed {
					wantError(t, errors.New(result.Message), c.message)
				}
			}
		})
	}
}

// FuzzLoad checks that any text either loads to sound code, or is refused with its file's name.
func FuzzLoad(f *testing.F) {
	for _, c := range readChunks(f) {
		f.Add(strings.TrimSpace(c.text))
	}
	f.Add(randomScript(1))
	f.Fuzz(func(t *testing.T, text string) {
		req := runs.Request{File: "test.lua", Script: prelude + text, Settings: runs.Settings{Stall: time.Second}}
		workloads, err := Load(t.Context(), req, Options{Funcs: testFuncs})
		if err != nil {
			namesFile := strings.HasPrefix(err.Error(), "test.lua:")
			isPanic := strings.Contains(err.Error(), "runtime error")
			if !namesFile || isPanic {
				t.Fatalf("a poor error: %v", err)
			}
		}
		for _, w := range workloads {
			checkProgram(t, w.program)
		}
	})
}

func readChunks(t testing.TB) []chunk {
	files, _ := filepath.Glob("testdata/*.lua")
	if len(files) == 0 {
		t.Fatal("no scripts in testdata")
	}
	const separator = "\n---\n"
	var all []chunk
	for _, file := range files {
		data, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		linesBefore := 0
		for text := range strings.SplitSeq(string(data), separator) {
			name := fmt.Sprintf("%s:%d", filepath.Base(file), linesBefore+1)
			all = append(all, parseChunk(name, strings.Repeat("\n", linesBefore)+text))
			linesBefore += strings.Count(text+separator, "\n")
		}
	}
	return all
}

var expectation = regexp.MustCompile(`--> (refused|failed): (.*)`)

func parseChunk(name, text string) chunk {
	match := expectation.FindStringSubmatch(text)
	if match == nil {
		return chunk{name: name, text: text}
	}
	// The expectation is cut out, or a message that quotes its line would always match.
	head, tail, _ := strings.Cut(text, match[0])
	line := 1 + strings.Count(head, "\n")
	return chunk{name: name, text: head + tail, verdict: match[1], message: fmt.Sprintf(`^test\.lua:%d: .*%s`, line, match[2])}
}

// checkProgram checks what ir.Func promises to the VM and the model.
func checkProgram(t *testing.T, program *ir.Program) {
	t.Helper()
	for _, actor := range program.Actors {
		checkFunc(t, actor)
	}
	if program.Outcome != nil {
		checkFunc(t, *program.Outcome)
	}
}

func checkFunc(t *testing.T, f ir.Func) {
	t.Helper()
	for pc, instr := range f.Code {
		for _, next := range f.Next(pc) {
			if next >= len(f.Code) {
				t.Fatalf("instruction %d runs off the end: %+v", pc, f.Code)
			}
		}
		writable := instr.Dst != ir.ID && int(instr.Dst) < f.Regs
		if instr.Op.HasDst() && !writable {
			t.Fatalf("instruction %d writes register %d of %d", pc, instr.Dst, f.Regs)
		}
	}
	live := f.Live()
	for register := ir.ID + 1; int(register) < f.Regs; register++ {
		if live.At(0, register) {
			t.Fatalf("register %d is read before it is written: %+v", register, f.Code)
		}
	}
}
