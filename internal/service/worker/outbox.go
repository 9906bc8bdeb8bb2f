package worker

import (
	"context"
	"strings"
	"sync"
	"time"

	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/lab/runs"
)

const (
	// A script waits once this many bytes are unsent. An item counts as its text and itemBytes.
	mostPending = 1 << 19
	itemBytes   = 32
	mostLine    = 1 << 20  // bytes of a printed line or a message; the rest is cut
	mostRecord  = 16 << 20 // bytes of a record
	// outcomeCost spaces out checkpoints: storing an outcome takes about a
	// fiftieth of this, so they stay a small part of a run that has many.
	outcomeCost = 100 * time.Microsecond
)

// An outbox gathers a script's output while the last update is being
// committed, so that commits grow with the script's pace and none is dropped.
type outbox struct {
	stop context.CancelCauseFunc

	mu           sync.Mutex // guards all below
	filled, room sync.Cond
	next         runs.Update
	records      []runs.Record
	bytes        int
	checkpointed time.Time
	closed       bool // a hook that has been given up on may still write, to no effect
}

func newOutbox(stop context.CancelCauseFunc) *outbox {
	o := &outbox{stop: stop}
	o.filled.L, o.room.L = &o.mu, &o.mu
	return o
}

// admit waits for room for an item, and reports whether to add it. The caller holds mu.
func (o *outbox) admit(text int) bool {
	for o.bytes >= mostPending && !o.closed {
		o.room.Wait()
	}
	if o.closed {
		return false
	}
	o.bytes += itemBytes + text
	o.filled.Signal()
	return true
}

// cut bounds a script's text, so that it cannot take its supervisor's memory.
func cut(text string) string {
	if len(text) <= mostLine {
		return text
	}
	return strings.ToValidUTF8(text[:mostLine], "") + " [cut at 1 MiB]"
}

func (o *outbox) print(line string) {
	line = cut(line)
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.admit(len(line)) {
		o.next.Log = append(o.next.Log, line)
	}
}

func (o *outbox) record(r runs.Record) {
	text, _ := r.Value.(string)
	size := len(text) + len(r.Label)
	if size > mostRecord {
		o.stop(lab.Stop{Status: lab.Errored, Message: "a value given to lab.record is past the limit of 16 MiB"})
		return
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.admit(size) {
		o.records = append(o.records, r)
	}
}

// checkpoint replaces the result that waits to be sent. It never blocks.
func (o *outbox) checkpoint(result lab.Result) {
	var spacing time.Duration
	for _, set := range result.Sets {
		spacing += time.Duration(len(set.Outcomes)) * outcomeCost
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	if !o.closed && time.Since(o.checkpointed) >= spacing {
		o.next.Result, o.checkpointed = &result, time.Now()
		o.filled.Signal()
	}
}

// finish closes the outbox with a run's result, which is committed with the last of its records.
func (o *outbox) finish(final runs.Update) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.next.Result, o.next.RecommendedThreads, o.closed = final.Result, final.RecommendedThreads, true
}

func (o *outbox) close() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.closed = true
	o.filled.Signal()
	o.room.Broadcast()
}

// send commits what gathers, until the outbox is closed and empty.
func (o *outbox) send(commit func(runs.Update) error) (err error) {
	for err == nil {
		u, records, ok := o.take()
		if !ok {
			return nil
		}
		if u.Records, err = runs.Pack(records); err == nil {
			err = commit(u)
		}
	}
	o.stop(lab.Stop{Status: lab.Errored, Message: err.Error()})
	o.close()
	return err
}

func (o *outbox) take() (u runs.Update, records []runs.Record, ok bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for o.bytes == 0 && o.next.Result == nil {
		if o.closed {
			return u, nil, false
		}
		o.filled.Wait()
	}
	u, records = o.next, o.records
	o.next, o.records, o.bytes = runs.Update{}, nil, 0
	o.room.Broadcast()
	return u, records, true
}
