package scaling

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/contentionlab/contentionlab/internal/estimate"
	"github.com/contentionlab/contentionlab/lab"
)

// A Pool is the advice that a throughput run supports. Its rates count only
// the actors that are scaled, and none that has a fixed number of copies.
type Pool struct {
	// Threads is the smallest count that is within 5% of the best throughput, or
	// not significantly below it. Like a set's Threads, it counts all actors.
	// It is 0 if the run supports no advice, and Refusal then says why.
	Threads int
	Refusal string

	Copies int // of each scaled actor, at Threads
	Fixed  int // how many of the Threads belong to actors that are not scaled
	Rate   Rate

	BestThreads int // the count with the highest throughput
	BestRate    Rate

	// Rising reports that throughput still rose at the largest count tried, so a
	// larger pool may do better.
	Rising bool
	// Fit is nil unless all actors are scaled and the points support the Universal Scalability Law.
	Fit *Fit
}

// Close reports whether the recommended count is within 5% of the best. If not,
// it was chosen because the noise hides the difference.
func (p Pool) Close() bool { return within(tolerance, p.Rate, p.BestRate) }

// PoolSize finds how many goroutines should make a call at once. The budget and
// the most goroutines to try are as for Search.
//
// Only calls that return nil count as throughput, so a service that refuses
// quickly under load does not look fast. The result has the errors of each set,
// in Calls. The context of the calls ends when PoolSize returns.
//
// It is an error if no call succeeds, or if the run panics, hangs or is
// cancelled. The pool is then empty, and the result holds what was measured.
func PoolSize(ctx context.Context, call func(context.Context) error, budget time.Duration, most int) (Pool, lab.Result, error) {
	if call == nil || budget < 0 || most < 0 {
		return Pool{}, lab.Result{}, errors.New("pool size: give a function to call, and a budget and a bound that are not negative")
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	result, err := lab.Run(ctx, lab.Workload[struct{}]{
		Name:   "pool size",
		Mode:   lab.Throughput,
		Search: Search(budget, most),
		Tasks:  []lab.Task[struct{}]{func(*struct{}, int) error { return call(ctx) }},
	})
	switch {
	case err != nil:
		return Pool{}, result, err
	case result.Status == lab.Cancelled:
		return Pool{}, result, context.Cause(ctx)
	case result.Status != lab.Passed:
		return Pool{}, result, fmt.Errorf("pool size: %s: %s", result.Status, result.Message)
	}
	pool := Recommend(result.Sets)
	if pool.Refusal != "" {
		return pool, result, errors.New("pool size: " + pool.Refusal)
	}
	return pool, result, nil
}

// Recommend chooses a pool size from the sets of a throughput run that passed.
func Recommend(sets []lab.Set) Pool {
	if why := refusal(sets); why != "" {
		return Pool{Refusal: why}
	}
	c := newCurve(sets)
	knee, best := c[c.knee()], c.best()
	pool := Pool{
		Threads:     knee.threads,
		Copies:      knee.copies,
		Fixed:       knee.threads - knee.workers,
		Rate:        knee.rate,
		BestThreads: best.threads,
		BestRate:    best.rate,
	}
	if pool.Fixed == 0 {
		pool.Fit = fitLaw(c)
	}
	pool.Rising = knee.workers > c[0].workers && stillRising(knee, c.last(), pool.Fit)
	return pool
}

// refusal returns why the sets support no advice, or "".
func refusal(sets []lab.Set) string {
	for _, set := range sets {
		if len(estimate.ActorsOf(set)) > 0 && len(scaledActors(set)) == 0 {
			return "every actor has a fixed number of copies, so there is no pool to size; remove copies from the actor to scale"
		}
		if name := stuckActor(set); name != "" {
			return fmt.Sprintf("%s finished no call %s, so its copies may be stuck", name, atThreads(set.Threads))
		}
	}
	if len(sets) == 0 || newCurve(sets).best().rate.PerSecond == 0 {
		return "no call succeeded: " + cmp.Or(estimate.FirstError(sets), "give the search more time")
	}
	return ""
}

// stuckActor names a scaled actor of which no call came back in a set, or returns "".
// A call that returned an error did come back.
func stuckActor(set lab.Set) string {
	for i, actor := range estimate.ActorsOf(set) {
		if !actor.Fixed && actor.Calls == 0 && set.Calls.Errors == 0 {
			return estimate.ActorNames(set)[i]
		}
	}
	return ""
}

// stillRising reports whether a pool larger than the last might do better.
func stillRising(knee, last point, law *Fit) bool {
	largest := float64(last.workers)
	// On a straight line the knee lies one tolerance short of the end. Allow as much again for noise.
	if float64(knee.workers) >= (1-2*tolerance)*largest {
		return true
	}
	// On a curve that flattens, the knee lies further back, and only the law can tell.
	if law == nil || 2*knee.workers <= last.workers {
		return false
	}
	return law.At(largest) < (1-tolerance)*law.At(2*largest)
}
