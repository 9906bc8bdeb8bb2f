package scaling

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/contentionlab/contentionlab/lab"
)

// tolerance is the share of the best throughput that a smaller pool may give up.
const tolerance = 0.05

// A Pool is the advice that a throughput run supports.
type Pool struct {
	// Threads is the smallest count that is within 5% of the best throughput, or
	// not significantly below it. It is 0 if no set finished a call.
	Threads int
	Copies  int // of each actor, at Threads
	Rate    Rate

	BestThreads int // the count with the highest throughput
	BestRate    Rate

	// Rising reports that throughput still rose at the largest count tried, so a
	// larger pool may do better.
	Rising bool
	// Fit is nil unless the points support the Universal Scalability Law.
	Fit *Fit
}

// Close reports whether the recommended count is within 5% of the best. If not,
// it was chosen because the noise hides the difference.
func (p Pool) Close() bool { return p.Rate.near(p.BestRate) }

func (r Rate) near(best Rate) bool { return r.Median >= (1-tolerance)*best.Median }

// PoolSize finds how many goroutines should make a call at once. The budget and
// the most goroutines to try are as for Search.
//
// Only calls that return nil count as throughput, so a service that refuses
// quickly under load does not look fast. The result has the errors of each set,
// in Calls. The context of the calls ends when PoolSize returns.
//
// It is an error if no call succeeds, or if the run panics, hangs or is
// cancelled. The pool and the result then hold what was found so far.
func PoolSize(ctx context.Context, call func(context.Context) error, budget time.Duration, most int) (Pool, lab.Result, error) {
	if call == nil || budget < 0 || most < 0 {
		return Pool{}, lab.Result{}, errors.New("pool size: give a function to call, and a budget and a bound that are not negative")
	}
	ctx, release := context.WithCancel(ctx)
	defer release()
	res, err := lab.Run(ctx, lab.Workload[struct{}]{
		Name: "pool size", Mode: lab.Throughput, Search: Search(budget, most),
		Tasks: []lab.Task[struct{}]{func(*struct{}, int) error { return call(ctx) }},
	})
	pool := Recommend(res.Sets)
	switch {
	case err != nil:
	case res.Status == lab.Cancelled:
		err = context.Cause(ctx)
	case res.Status != lab.Passed:
		err = fmt.Errorf("pool size: %s: %s", res.Status, res.Message)
	case pool.Threads == 0:
		err = fmt.Errorf("pool size: too few calls succeeded to measure: %s", cmp.Or(FirstError(res.Sets), "give it a larger budget"))
	}
	return pool, res, err
}

// FirstError returns the text of the first error that a call returned in any of the sets.
func FirstError(sets []lab.Set) string {
	for _, set := range sets {
		if set.Calls != nil && set.Calls.FirstError != "" {
			return set.Calls.FirstError
		}
	}
	return ""
}

// Recommend chooses a pool size from the sets of a throughput run.
func Recommend(sets []lab.Set) Pool {
	c := newCurve(sets)
	if len(c) == 0 || c[c.best()].rate.Median == 0 {
		return Pool{}
	}
	knee, best := c[c.knee()], c[c.best()]
	law := fit(c)
	return Pool{
		Threads: knee.Threads, Copies: knee.Copies, Rate: knee.rate,
		BestThreads: best.Threads, BestRate: best.rate,
		Rising: knee.Threads > c[0].Threads && rising(knee, c.last(), law), Fit: law,
	}
}

// rising reports whether a count beyond the last might do better. On a straight line the knee
// lies 5% short of the end. On a curve that flattens it lies further back, and the law tells.
func rising(knee, last point, law *Fit) bool {
	top := float64(last.Threads)
	return float64(knee.Threads) >= (1-2*tolerance)*top ||
		law != nil && 2*knee.Threads > last.Threads && law.At(top) < (1-tolerance)*law.At(2*top)
}
