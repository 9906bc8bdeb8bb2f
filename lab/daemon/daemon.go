// Package daemon holds the options and events of a program that carries out
// queued runs. The module's root package takes them in Lab.Serve and Lab.Run.
package daemon

import (
	"errors"
	"time"

	"github.com/contentionlab/contentionlab/lab/runs"
)

// ErrServed is wrapped by the error of a second daemon on one store.
var ErrServed = errors.New("another daemon already serves")

// Options adjust how a daemon serves its queue.
type Options struct {
	// Idle, if not zero, ends the service once the queue has been empty for so long.
	Idle time.Duration
	// Dashboard is the URL of any dashboard that the caller serves, so that `lab daemon status` can tell it.
	Dashboard string
	// Ready, if set, is called once the caller is the store's daemon.
	Ready  func()
	Events Events
}

// Events report on runs as they go. Any of the functions may be nil. They are
// called one at a time, and only with what is already stored.
type Events struct {
	Queued  func(group []runs.Run) // Lab.Run has stored the runs that it will carry out
	Waiting func(id, ahead int64)  // the run must wait for another
	Started func(run runs.Run)
	Updated func(id int64, u runs.Update)
	Ended   func(run runs.Run)
}
