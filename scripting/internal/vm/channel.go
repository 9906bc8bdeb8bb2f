package vm

import "sync/atomic"

// A channel is a Go channel that can be asked whether it is closed.
type channel struct {
	c      chan int64
	closed atomic.Bool
}

// send waits for room until wake is ready, or not at all if wake is nil.
func (c *channel) send(v int64, wake <-chan struct{}) (how verdict) {
	defer func() {
		if recover() != nil { // it is closed, perhaps only since the send began
			how = misused
		}
	}()
	if wake == nil {
		select {
		case c.c <- v:
			return succeeded
		default:
			return mustWait
		}
	}
	select {
	case c.c <- v:
		return succeeded
	case <-wake:
		return mustWait
	}
}

// receive waits for a value until wake is ready, or not at all if wake is nil.
func (c *channel) receive(wake <-chan struct{}) (v int64, ok bool, how verdict) {
	if wake == nil {
		select {
		case v, ok = <-c.c:
			return v, ok, succeeded
		default:
			return 0, false, mustWait
		}
	}
	select {
	case v, ok = <-c.c:
		return v, ok, succeeded
	case <-wake:
		return 0, false, mustWait
	}
}

func (c *channel) close() bool {
	if c.closed.Swap(true) {
		return false
	}
	close(c.c)
	return true
}

func (c *channel) drain() (queued []int64) {
	for len(c.c) > 0 {
		queued = append(queued, <-c.c)
	}
	return queued
}

func (c *channel) reset(capacity int, queued []int64, closed bool) {
	if c.c == nil || c.closed.Swap(false) {
		c.c = make(chan int64, capacity)
	}
	for len(c.c) > 0 {
		<-c.c
	}
	for _, v := range queued {
		c.c <- v
	}
	if closed {
		c.close()
	}
}
