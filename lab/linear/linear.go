package linear

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/contentionlab/contentionlab/internal/base/control"
	"github.com/contentionlab/contentionlab/internal/base/cpu"
)

// The defaults of a [Spec].
const (
	DefaultDuration = 2 * time.Second
	DefaultStall    = 2 * time.Second
)

// oneCPUDuration limits a check that cannot race, and so cannot pass. It can still
// find what needs no second thread, such as a disagreement with the model.
const oneCPUDuration = time.Second

// A Spec describes a type to check. Only New and Ops are required.
type Spec[T any] struct {
	// New returns a fresh object that shares nothing with the others. Like
	// Close, it is called on several goroutines at once.
	New func() T
	Ops []Op[T]
	// Close releases an object after its last call.
	Close func(object T)
	// Model returns a fresh sequential model. With one, the type must also
	// agree with it on one thread.
	Model func() Model

	// Duration limits the search, unless the machine is so busy that threads
	// hardly meet: then it is doubled, or gets a second more. Shrinking and
	// confirming a finding usually take milliseconds more, and seconds for a very rare one.
	Duration time.Duration
	// Stall is how long a call may take before it counts as hung.
	Stall time.Duration
	// Keys, if not 0, is the largest key. Otherwise most keys are 1 to 3, and
	// scenarios that fill the object go up to a few hundred.
	Keys int
	// Seed, if not 0, fixes the scenarios. With a report's seed and the same
	// Ops and Keys, the scenario behind its finding comes first and gets a
	// quarter of the time.
	Seed uint64
}

// An Op is one operation of the type.
type Op[T any] struct {
	Name string
	// Do makes the call and returns its result, or nil if it has none.
	Do func(object T, key, val int) any
}

// A Model applies the named operation to a simple, sequential version of the
// type, and returns what the [Op] should.
type Model func(op string, key, val int) any

// Check searches for a scenario in which the type misbehaves, and stops at the
// first. The error is for a spec that cannot be run: a verdict is no error. If
// ctx ends before there is a verdict, the report is [Inconclusive].
//
// The goroutines of calls that hang are left behind.
func Check[T any](ctx context.Context, spec Spec[T]) (Report, error) {
	err := spec.validate()
	if err != nil {
		return Report{}, fmt.Errorf("linear: %w", err)
	}
	spec.Duration = cmp.Or(spec.Duration, DefaultDuration)
	spec.Stall = cmp.Or(spec.Stall, DefaultStall)
	firstSeed := cmp.Or(spec.Seed, randomFirstSeed())
	if scheduler := control.Lookup(); scheduler != nil {
		return checkControlled(ctx, spec, firstSeed, scheduler), nil
	}
	c := &checker[T]{Spec: spec, began: time.Now(), cpus: cpu.Usable()}
	if c.cpus < 2 {
		c.Duration = min(c.Duration, oneCPUDuration)
	}
	report := c.report(c.search(ctx, firstSeed))
	report.Elapsed = time.Since(c.began)
	return report, nil
}

// do makes one call of a scenario.
func (s *Spec[T]) do(object T, c call) any { return s.Ops[c.op].Do(object, c.key, c.val) }

func (s *Spec[T]) validate() error {
	switch {
	case s.New == nil:
		return errors.New("the spec needs New, a function that returns a fresh object")
	case len(s.Ops) == 0:
		return errors.New("the spec needs at least one operation in Ops")
	case s.Duration < 0 || s.Stall < 0 || s.Keys < 0:
		return errors.New("the spec's Duration, Stall and Keys cannot be negative")
	}
	named := map[string]bool{}
	for i, op := range s.Ops {
		switch {
		case op.Name == "" || op.Do == nil:
			return fmt.Errorf("the spec's Ops[%d] needs both Name and Do", i)
		case named[op.Name]:
			return fmt.Errorf("two operations are named %q; give each a name of its own", op.Name)
		}
		named[op.Name] = true
	}
	return nil
}
