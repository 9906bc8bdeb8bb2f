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
	// maxPending is how many unsent bytes make a script wait. An item counts as
	// its text and itemOverhead, so that items with no text are bounded too.
	maxPending   = 1 << 19
	itemOverhead = 32

	maxLine   = 1 << 20  // bytes of a printed line or a message; the rest is cut
	maxRecord = 16 << 20 // bytes of a record

	// spacingPerOutcome spaces out checkpoints. Storing an outcome takes about a
	// fiftieth of this, so checkpoints stay a small part of a run that has many.
	spacingPerOutcome = 100 * time.Microsecond
)

// An outbox gathers a script's output while the last update is being committed.
// So a faster script makes larger commits, not more of them, and nothing is dropped.
type outbox struct {
	stop context.CancelCauseFunc // stops the job

	mu       sync.Mutex // guards all below
	notEmpty sync.Cond
	notFull  sync.Cond

	next           runs.Update // without its records
	records        []runs.Record
	pendingBytes   int
	lastCheckpoint time.Time
	closed         bool // a hook that has been given up on may still write, to no effect
}

func newOutbox(stop context.CancelCauseFunc) *outbox {
	o := &outbox{stop: stop}
	o.notEmpty.L = &o.mu
	o.notFull.L = &o.mu
	return o
}

// truncate bounds a script's text, so that it cannot take its supervisor's memory.
func truncate(text string) string {
	if len(text) <= maxLine {
		return text
	}
	return strings.ToValidUTF8(text[:maxLine], "") + " [cut at 1 MiB]"
}

// add waits for room for an item with so many bytes of text, and then calls
// appendItem, unless the outbox is closed.
func (o *outbox) add(textBytes int, appendItem func()) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for o.pendingBytes >= maxPending && !o.closed {
		o.notFull.Wait()
	}
	if o.closed {
		return
	}
	appendItem()
	o.pendingBytes += itemOverhead + textBytes
	o.notEmpty.Signal()
}

func (o *outbox) print(line string) {
	line = truncate(line)
	o.add(len(line), func() { o.next.Log = append(o.next.Log, line) })
}

func (o *outbox) record(r runs.Record) {
	text, _ := r.Value.(string)
	size := len(text) + len(r.Label)
	if size > maxRecord {
		o.stop(lab.Stop{Status: lab.Errored, Message: "a value given to lab.record is past the limit of 16 MiB"})
		return
	}
	o.add(size, func() { o.records = append(o.records, r) })
}

// checkpoint replaces the result that waits to be sent. It never waits for room.
func (o *outbox) checkpoint(result lab.Result) {
	var spacing time.Duration
	for _, set := range result.Sets {
		spacing += time.Duration(len(set.Outcomes)) * spacingPerOutcome
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.closed || time.Since(o.lastCheckpoint) < spacing {
		return
	}
	o.next.Result = &result
	o.lastCheckpoint = time.Now()
	o.notEmpty.Signal()
}

// finish closes the outbox with a run's final update, which is committed with the last of its records and log.
func (o *outbox) finish(final runs.Update) {
	o.mu.Lock()
	defer o.mu.Unlock()
	final.Log = o.next.Log
	o.next = final
	o.closeLocked()
}

func (o *outbox) close() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.closeLocked()
}

func (o *outbox) closeLocked() {
	o.closed = true
	o.notEmpty.Signal()
	o.notFull.Broadcast()
}

// send commits what gathers, until the outbox is closed and empty. If a commit fails, it stops the job.
func (o *outbox) send(commit func(runs.Update) error) error {
	for {
		update, records, ok := o.take()
		if !ok {
			return nil
		}
		var err error
		update.Records, err = runs.Pack(records)
		if err == nil {
			err = commit(update)
		}
		if err != nil {
			o.stop(lab.Stop{Status: lab.Errored, Message: err.Error()})
			o.close()
			return err
		}
	}
}

// take waits until there is something to send, and empties the outbox. It reports false if nothing more will come.
func (o *outbox) take() (update runs.Update, records []runs.Record, ok bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for o.pendingBytes == 0 && o.next.Result == nil {
		if o.closed {
			return runs.Update{}, nil, false
		}
		o.notEmpty.Wait()
	}
	update = o.next
	records = o.records
	o.next = runs.Update{}
	o.records = nil
	o.pendingBytes = 0
	o.notFull.Broadcast()
	return update, records, true
}
