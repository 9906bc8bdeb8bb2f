package harness

// go test also runs the seeds of fuzz targets, and the examples that state their output.
// Here each of them becomes a top-level test, so that it is searched like any other.

import (
	"os"
	"strings"
	"time"
	"unsafe"
)

// LabAdoptExamples moves the fuzz targets and the examples to the end of the tests.
func LabAdoptExamples(m *M) {
	if labTarget == "" {
		return
	}
	// go test runs them only when all tests have ended, so they are never among those that run together.
	if !labTogether {
		for _, target := range m.fuzzTargets {
			m.tests = append(m.tests, InternalTest{target.Name, func(t *T) { labRunSeeds(t, m, target) }})
		}
		for _, example := range m.examples {
			m.tests = append(m.tests, InternalTest{example.Name, func(t *T) { labRunExample(t, example) }})
		}
	}
	m.fuzzTargets = nil
	m.examples = nil
}

// labIsAdopted reports whether a test stands for a fuzz target or an example. Those print their own verdicts.
func labIsAdopted(t *T) bool { return t.level == 1 && !strings.HasPrefix(t.name, "Test") }

func labRunSeeds(t *T, m *M, target InternalFuzzTarget) {
	_, passed := runFuzzTests(m.deps, []InternalFuzzTarget{target}, time.Time{})
	if !passed {
		t.Fail()
	}
}

// labRunExample collects the output in a file. Package testing uses a pipe, but the
// goroutine that reads it would wait outside the scheduler, and so hold back the fake clock.
func labRunExample(t *T, example InternalExample) {
	file, err := os.CreateTemp("", "")
	if err != nil {
		panic(err)
	}
	defer file.Close()
	defer os.Remove(file.Name())

	stdout := os.Stdout
	os.Stdout = file
	labruntime.LabExampleOutput = uintptr(unsafe.Pointer(file))
	func() {
		defer func() { os.Stdout = stdout }()
		example.F()
	}()
	labruntime.LabExampleOutput = 0

	output, err := os.ReadFile(file.Name())
	if err != nil {
		panic(err)
	}
	const finished = true
	if !example.processRunResult(string(output), 0, finished, nil) {
		t.Fail()
	}
}
