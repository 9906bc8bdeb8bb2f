package queue

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"github.com/contentionlab/contentionlab/internal/database"
	"github.com/contentionlab/contentionlab/lab/daemon"
	"github.com/gofrs/flock"
)

// These files are in the store's folder of locks.
const (
	// daemonLock is held by the daemon for as long as it lives.
	daemonLock = "daemon"
	// daemonInfoFile exists for as long as the daemon takes runs. Others ask the daemon to stop by removing it.
	daemonInfoFile = "daemon.json"
	// startLock is held by a process that is starting a daemon.
	startLock = "start"
)

// DaemonInfo describes a daemon to other processes.
type DaemonInfo struct {
	PID   int       `json:"pid,omitempty"`
	Since time.Time `json:"since,omitzero"`
	// Dashboard is the URL of its dashboard, if it has one. It has no token, since others can read this.
	Dashboard string `json:"dashboard,omitempty"`
}

// RegisterDaemon creates the store if need be, and makes the caller its one daemon
// until it calls unregister. If another serves, the error wraps daemon.ErrServed.
func (q *Queue) RegisterDaemon(ctx context.Context, info DaemonInfo) (unregister func(), err error) {
	text, err := json.Marshal(info)
	if err != nil {
		return nil, err
	}
	if err := q.db.Create(ctx); err != nil {
		return nil, err
	}
	lock, err := q.lockDaemon(ctx)
	if err != nil {
		return nil, err
	}
	unregister = func() {
		os.Remove(q.db.LockPath(daemonInfoFile))
		lock.Close()
		q.db.WakeReaders()
	}
	if err := q.db.WriteFile(daemonInfoFile, text); err != nil {
		unregister()
		return nil, q.db.Wrap(err)
	}
	return unregister, nil
}

// lockDaemon takes the daemon's lock. It tries again while the holder has no info
// file: the holder is then a probe, or a daemon on its way in or out.
func (q *Queue) lockDaemon(ctx context.Context) (*flock.Flock, error) {
	lock, err := q.db.NewLock(daemonLock)
	if err != nil {
		return nil, q.db.Wrap(err)
	}
	for ctx.Err() == nil {
		locked, err := lock.TryLock()
		if locked || err != nil {
			return lock, q.db.Wrap(err)
		}
		other, serving, err := q.Daemon()
		if err != nil {
			return nil, err
		}
		if serving {
			return nil, fmt.Errorf("%w %s: process %d, since %s; `lab daemon stop` stops it",
				daemon.ErrServed, q.db.Path(), other.PID, other.Since.Local().Format(time.DateTime))
		}
		time.Sleep(database.LockPeriod)
	}
	return nil, ctx.Err()
}

// Daemon returns the daemon that takes runs from the queue, if one does.
func (q *Queue) Daemon() (info DaemonInfo, serving bool, err error) {
	alive, err := q.db.IsLocked(daemonLock)
	if !alive {
		return info, false, q.db.Wrap(err)
	}
	text, err := os.ReadFile(q.db.LockPath(daemonInfoFile))
	if errors.Is(err, fs.ErrNotExist) {
		return info, false, nil
	}
	if err == nil {
		err = json.Unmarshal(text, &info)
	}
	return info, err == nil, q.db.Wrap(err)
}

// StopDaemon asks the daemon, if there is one, to stop, and waits until it has.
func (q *Queue) StopDaemon(ctx context.Context) error {
	infoPath := q.db.LockPath(daemonInfoFile)
	if err := os.Remove(infoPath); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return q.db.Wrap(err)
	}
	q.db.WakeReaders()
	for ctx.Err() == nil {
		alive, err := q.db.IsLocked(daemonLock)
		if !alive {
			return q.db.Wrap(err)
		}
		if _, err := os.Stat(infoPath); err == nil {
			return nil // it has stopped, and another has taken its place
		}
		time.Sleep(database.LockPeriod)
	}
	return ctx.Err()
}

// EnsureDaemon returns once a daemon serves the queue. If none does, it calls run
// on a new goroutine. That must run a daemon's process, and return why it ended.
// Of callers that come together, only one starts a daemon.
func (q *Queue) EnsureDaemon(ctx context.Context, run func() error) error {
	lock, err := q.db.Lock(ctx, startLock)
	if err != nil {
		return q.db.Wrap(err)
	}
	defer lock.Close()
	if _, serving, err := q.Daemon(); serving || err != nil {
		return err
	}
	ended := make(chan error, 1)
	go func() { ended <- run() }()
	for {
		var failure error
		select {
		case failure = <-ended:
		case <-time.After(database.LockPeriod):
		case <-ctx.Done():
			return ctx.Err()
		}
		// A daemon that fails may have lost to one that a user started.
		if _, serving, err := q.Daemon(); serving || err != nil {
			return err
		}
		if failure != nil {
			return failure
		}
	}
}
