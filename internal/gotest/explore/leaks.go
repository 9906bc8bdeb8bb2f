package explore

// Goroutines are told apart by their origin, which is the line that started them. A
// leak from an origin is a fault if one schedule has it and another does not, since the
// code then does mean to end those goroutines. A leak that every schedule has is a
// fault only with Search.Leaks: many tests just do not bother to stop their workers.

import (
	"context"
	"slices"

	"github.com/contentionlab/contentionlab/internal/gotest/patch/protocol"
)

// unknownLeaks is the message of a search that was asked about leaks, and could judge no schedule's.
const unknownLeaks = "the test leaves goroutines running, and lab cannot tell whether they ever end: they compute, crash later, or wait for another process"

type leaks struct {
	// first is the first schedule whose leaks were known, if there has been one.
	first *ended
	// usual are the origins that it leaked from. ignored are those that differed between
	// schedules, but not in new processes and with a thorough wait.
	usual, ignored []uint32
}

// An ended is a schedule that has passed: the last of a job.
type ended struct {
	job  job
	exit exit
}

func (l *leaks) forPlan() (usual, ignored protocol.Origins) {
	usual.Count = int32(copy(usual.IDs[:], l.usual))
	ignored.Count = int32(copy(ignored.IDs[:], l.ignored))
	return usual, ignored
}

func (l *leaks) ignore(origin uint32) {
	l.usual = slices.DeleteFunc(l.usual, func(id uint32) bool { return id == origin })
	l.ignored = append(l.ignored, origin)
}

// compareLeaks follows up on the leaks of a process's last schedule. The process stops at any that differ.
func (s *search) compareLeaks(ctx context.Context, j job, result exit) error {
	if !result.LeaksKnown || result.Phase == protocol.Lingering {
		return nil
	}
	latest := &ended{j, result}
	leaked := result.leaked()
	if s.leaks.first == nil {
		s.leaks.first = latest
		if !s.Leaks {
			s.leaks.usual = leaked
		}
	}
	for _, origin := range slices.Concat(leaked, s.leaks.usual) {
		var err error
		isUsual := slices.Contains(s.leaks.usual, origin)
		switch {
		case s.report.Status != "" || slices.Contains(s.leaks.ignored, origin):
		case !isUsual:
			err = s.examineLeak(ctx, origin, latest, s.leaks.first)
		case !slices.Contains(leaked, origin):
			err = s.examineLeak(ctx, origin, s.leaks.first, latest)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// examineLeak replays a schedule that leaked from an origin, and one that did not.
// It concludes the search if they still differ.
func (s *search) examineLeak(ctx context.Context, origin uint32, leaky, clean *ended) error {
	s.leaks.ignore(origin)
	if !s.Leaks {
		token := s.tokenFor(clean.job, clean.exit)
		token.leak = origin
		replayed, err := s.reproduce(ctx, token)
		if err != nil || replayed.kind != "" || !replayed.exit.LeaksKnown {
			return err
		}
	}
	found, err := s.confirm(ctx, leaky.job, leaky.exit, origin)
	if err != nil || found.kind == "" {
		return err
	}
	return s.explain(ctx, found, leaky.exit)
}

// without returns the leaks of a search in which only a leak from the given origin differs.
func (l *leaks) without(origin uint32) *leaks {
	known := slices.Concat(l.usual, l.ignored)
	return &leaks{ignored: slices.DeleteFunc(known, func(id uint32) bool { return id == origin })}
}
