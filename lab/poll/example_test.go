package poll_test

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/contentionlab/contentionlab/lab/poll"
)

func Example() {
	var served atomic.Int64
	go func() {
		for range 100 {
			served.Add(1)
		}
	}()

	n, err := poll.Until(context.Background(), func(context.Context) (int64, bool, error) {
		n := served.Load()
		return n, n >= 100, nil
	}, poll.Every(time.Millisecond), poll.Timeout(time.Minute))
	fmt.Println(n, err)
	// Output: 100 <nil>
}

func ExampleTimeout() {
	status, err := poll.Until(context.Background(), func(context.Context) (string, bool, error) {
		return "starting", false, nil
	}, poll.Timeout(500*time.Millisecond))
	fmt.Println(status, errors.Is(err, poll.ErrTimeout))
	// Output: starting true
}

func ExampleWake() {
	var ready atomic.Bool
	changed := make(chan struct{}, 1)
	go func() {
		ready.Store(true)
		changed <- struct{}{}
	}()

	err := poll.True(context.Background(), func(context.Context) (bool, error) {
		return ready.Load(), nil
	}, poll.Wake(changed), poll.Every(time.Hour))
	fmt.Println(err)
	// Output: <nil>
}
