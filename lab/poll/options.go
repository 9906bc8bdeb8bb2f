package poll

import (
	"context"
	"fmt"
	"time"
)

// An Option adjusts a wait. Of two of a kind, the later counts.
type Option func(*settings)

type settings struct {
	period      time.Duration
	timeout     time.Duration // 0 for none
	hold        time.Duration // how long the condition must stay true
	singleCheck bool
	wake        <-chan struct{}
}

const (
	// defaultPeriod is too short to slow a test, and too long to keep a CPU busy.
	defaultPeriod = 10 * time.Millisecond

	// singleCheckTimeout lets a single check finish. With the timeout of zero that
	// asked for it, the check's context would have ended before it began.
	singleCheckTimeout = time.Second
)

// Every sets the time from the start of one check to the start of the next.
// It must be positive. The default is 10 ms.
func Every(period time.Duration) Option {
	return func(s *settings) { s.period = period }
}

// Timeout limits the whole wait. With zero or less there is a single check,
// which has a second to answer.
func Timeout(limit time.Duration) Option {
	return func(s *settings) {
		s.timeout = limit
		s.singleCheck = limit <= 0
		if s.singleCheck {
			s.timeout = singleCheckTimeout
		}
	}
}

// For requires every check to be true for that long. A false one starts the
// time again. The wait returns the value of the last.
func For(hold time.Duration) Option {
	return func(s *settings) { s.hold = hold }
}

// Wake adds a check, at once, whenever the channel delivers, and one when it
// is closed. Give it a buffer of one and send without blocking: a change that
// comes during a check is then not missed.
func Wake(changes <-chan struct{}) Option {
	return func(s *settings) { s.wake = changes }
}

func newSettings(opts []Option) (settings, error) {
	s := settings{period: defaultPeriod}
	for _, opt := range opts {
		opt(&s)
	}
	if s.period <= 0 {
		return s, fmt.Errorf("poll: the period between checks must be positive, not %v", s.period)
	}
	return s, nil
}

// withTimeout returns the context of a wait and of its checks.
func (s settings) withTimeout(ctx context.Context) (context.Context, context.CancelFunc) {
	if s.timeout == 0 {
		return context.WithCancel(ctx)
	}
	return context.WithTimeout(ctx, s.timeout)
}
