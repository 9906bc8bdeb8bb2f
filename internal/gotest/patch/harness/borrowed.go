package harness

// This file declares what the harness uses of packages testing and runtime, so that
// it can be compiled, vetted and linted here. It is left out of a test binary.

import "time"

// A T stands for testing.T.
type T struct {
	name    string
	level   int
	ran     bool
	barrier chan bool
	tstate  *struct {
		match *struct{ subNames map[string]int32 }
	}
	Run             func(name string, test func(*T)) bool
	Skipped, Failed func() bool
	Fail            func()
	chatty          *struct{}
}

// An InternalTest stands for testing.InternalTest.
type InternalTest struct {
	Name string
	F    func(*T)
}

// An M stands for testing.M.
type M struct {
	deps        struct{}
	tests       []InternalTest
	fuzzTargets []InternalFuzzTarget
	examples    []InternalExample
}

// An InternalFuzzTarget stands for testing.InternalFuzzTarget.
type InternalFuzzTarget struct{ Name string }

// An InternalExample stands for testing.InternalExample.
type InternalExample struct {
	Name             string
	F                func()
	processRunResult func(output string, took time.Duration, finished bool, recovered any) bool // as in package testing
}

var runFuzzTests func(deps struct{}, targets []InternalFuzzTarget, deadline time.Time) (ran, passed bool)

var labruntime struct {
	LabExampleOutput uintptr
	LabIsSearched    func() bool
	LabNextTest      func()
	LabTarget        func() (string, bool)
	LabBegin         func() bool
	LabEnd           func(failed, skipped, ran bool)
	Callers          func(skip int, pcs []uintptr) int
	LabNextRound     func()
	LabSteps         func() int64
	LabSeesRaces     func() bool
	LabAddResult     func(line []byte)
}
