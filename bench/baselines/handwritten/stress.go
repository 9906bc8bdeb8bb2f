package main

import (
	"fmt"
	"runtime"
	"sync"
	"sync/atomic"
	"time"
)

// Two threads run over a batch of fresh states, which is stored as one column for
// each field. They meet at a barrier before each stride, so that they work on the
// same states at the same time. Each then counts the hits in half of the batch.

const (
	cycles = 4096 // fresh states in a batch
	stride = 512  // cycles between two barriers
	width  = 256  // cycles that one instruction runs over before the next
)

// A batch holds one column per state field.
type batch struct{ x, y, a, b [cycles + 72]int64 } // the spare cells keep the columns in different cache sets

// lostUpdate loads a whole width before it stores any, which leaves the other thread time to get in between.
func lostUpdate(b *batch, _, from int) {
	var loaded [width]int64
	for at := from; at < from+stride; at += width {
		x := b.x[at : at+width]
		for i := range loaded {
			loaded[i] = x[i]
		}
		for i := range loaded {
			x[i] = loaded[i] + 1
		}
	}
}

// Both threads keep writing these lines, so a store to one misses the cache.
var contended [64]struct {
	word int64
	_    [120]byte
}

// storeBuffering puts a slow store before every few cycles. Stores leave the buffer in
// order, so one that misses the cache holds back those behind it, while their loads go ahead.
func storeBuffering(b *batch, thread, from int) {
	mine, other, result := &b.x, &b.y, &b.a
	if thread == 1 {
		mine, other, result = &b.y, &b.x, &b.b
	}
	const held = 8 // cycles behind each slow store
	for at := from; at < from+stride; at += held {
		contended[at/held%len(contended)].word = 1
		stored, loaded, results := mine[at:at+held], other[at:at+held], result[at:at+held]
		for i := range stored {
			stored[i] = 1
			results[i] = loaded[i]
		}
	}
}

// stress runs an actor on two threads, and prints how often hit returned 1.
func stress(length time.Duration, actor func(b *batch, thread, from int), hit func(*batch, int) int64) {
	var (
		b             = new(batch)
		arrivals      = new([2]paddedCounter)
		stop          atomic.Bool
		samples, hits atomic.Int64
		threads       sync.WaitGroup
	)
	start := time.Now()
	for thread := range 2 {
		threads.Go(func() {
			runtime.LockOSThread()
			barrier := func() {
				arrived := arrivals[thread].Add(1)
				for arrivals[1-thread].Load() < arrived { //nolint:revive // it spins
				}
			}
			for {
				for from := 0; from < cycles; from += stride {
					barrier()
					actor(b, thread, from)
				}
				// The flag is set before the barrier and read after it, so both threads stop in the same batch.
				if thread == 0 && time.Since(start) > length {
					stop.Store(true)
				}
				barrier()
				from := thread * cycles / 2
				to := (thread + 1) * cycles / 2
				found := int64(0)
				for i := from; i < to; i++ {
					found += hit(b, i)
				}
				clear(b.x[from:to])
				clear(b.y[from:to])
				samples.Add(cycles / 2)
				hits.Add(found)
				if stop.Load() {
					return
				}
			}
		})
	}
	threads.Wait()
	seconds := time.Since(start).Seconds()
	fmt.Printf(`{"samples_per_sec":%.0f,"hits_per_sec":%.0f}`+"\n", float64(samples.Load())/seconds, float64(hits.Load())/seconds)
}
