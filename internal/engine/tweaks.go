package engine

import (
	"context"
	"time"
)

// Tweaks are the parts of a Plan that only the packages built on lab.Run need.
// They reach it in the context, so that lab.Workload has no field that a user
// should not set.
type Tweaks struct {
	// ExternalFailure, if set, returns an error once the actors have reported a
	// failure in a way that the engine cannot see, such as t.Error. It is called
	// often, and from any goroutine. Having one counts as a check.
	ExternalFailure func() error
	// MaxDuration, if longer than Duration, lets a set go on for up to this long
	// while it has too few cycles to pass.
	MaxDuration time.Duration
	// AllowLeaks turns off the search for leaked goroutines.
	AllowLeaks bool
	// Unreported keeps `lab test` from storing the result of a run that is part of a larger check.
	Unreported bool
	// OnStuck, if set, is called before Execute returns if native code is still in
	// a call after a hang. If it is not called, the calls were only slow.
	OnStuck func()
}

type tweaksKey struct{}

// WithTweaks returns a context that carries the tweaks.
func WithTweaks(ctx context.Context, tweaks Tweaks) context.Context {
	return context.WithValue(ctx, tweaksKey{}, tweaks)
}

// TweaksFrom returns the context's tweaks, or none.
func TweaksFrom(ctx context.Context) Tweaks {
	tweaks, _ := ctx.Value(tweaksKey{}).(Tweaks)
	return tweaks
}
