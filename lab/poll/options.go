package poll

import (
	"context"
	"fmt"
	"time"
)

// An Option adjusts a wait. Of two of a kind, the later counts.
type Option func(*settings)

type settings struct {
	every   time.Duration
	timeout time.Duration // 0 for none
	hold    time.Duration
	once    bool
	wake    <-chan struct{}
}

// Every sets the time from the start of one check to the start of the next.
// It must be positive. The default is 10 ms.
func Every(period time.Duration) Option {
	return func(s *settings) { s.every = period }
}

// Timeout limits the whole wait. With zero or less there is a single check,
// which has a second to answer.
func Timeout(limit time.Duration) Option {
	return func(s *settings) {
		s.timeout, s.once = limit, limit <= 0
		if s.once {
			s.timeout = time.Second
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

func settle(opts []Option) (settings, error) {
	s := settings{every: 10 * time.Millisecond}
	for _, opt := range opts {
		opt(&s)
	}
	if s.every <= 0 {
		return s, fmt.Errorf("poll: the period between checks must be positive, not %v", s.every)
	}
	return s, nil
}

func (s settings) limit(ctx context.Context) (context.Context, context.CancelFunc) {
	if s.timeout == 0 {
		return context.WithCancel(ctx)
	}
	return context.WithTimeout(ctx, s.timeout)
}
