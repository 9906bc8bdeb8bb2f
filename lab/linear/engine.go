package linear

import (
	"context"
	"time"

	"github.com/contentionlab/contentionlab/internal/engine"
	"github.com/contentionlab/contentionlab/lab"
)

// limits bound one run of the engine.
type limits struct {
	time  time.Duration
	stall time.Duration // for one call
	tries int64         // of a race; 0 for as many as there is time for
}

// duration returns the time as a lab.Workload takes it, for which 0 is no limit.
func (l limits) duration() time.Duration { return max(l.time, time.Microsecond) }

// runWorkload runs the engine, and returns the finding, if any, in how the run
// ended. An inconclusive run is none: each run is only a small part of a check,
// which counts its own tries and overlaps.
func runWorkload[S any](ctx context.Context, w lab.Workload[S]) (lab.Result, *finding) {
	stuck := false
	ctx = engine.WithTweaks(ctx, engine.Tweaks{
		// Close is optional, so a correct type may leave a goroutine in every try.
		AllowLeaks: true,
		Unreported: true,
		OnStuck:    func() { stuck = true },
	})
	res, err := lab.Run(ctx, w)
	switch {
	case err != nil:
		return res, &finding{kind: interrupted, detail: err.Error()}
	case res.Status == lab.Cancelled:
		return res, &finding{kind: interrupted, detail: "its context ended"}
	case res.Status == lab.Hung:
		return res, &finding{kind: hung, detail: res.Message, stuck: stuck}
	case res.Status == lab.Failed:
		return res, &finding{kind: panicked, detail: res.Message}
	}
	return res, nil
}
