package harness

// This file declares what the harness uses of packages testing and runtime, so that
// it can be compiled, vetted and linted here. It is left out of a test binary.

// A T stands for testing.T.
type T struct {
	level   int
	ran     bool
	barrier chan bool
	tstate  *struct {
		match *struct{ subNames map[string]int32 }
	}
	Run             func(name string, test func(*T)) bool
	Skipped, Failed func() bool
	chatty          *struct{}
}

// An InternalTest stands for testing.InternalTest.
type InternalTest struct {
	Name string
	F    func(*T)
}

var labruntime struct {
	LabTarget    func() (string, bool)
	LabBegin     func() bool
	LabEnd       func(failed, skipped, ran bool)
	Callers      func(skip int, pcs []uintptr) int
	LabNextRound func()
	LabSteps     func() int64
	LabSeesRaces func() bool
	LabAddResult func(line []byte)
}
