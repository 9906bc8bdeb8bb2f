package store

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"github.com/contentionlab/contentionlab/lab/daemon"
	"github.com/gofrs/flock"
)

// The daemon holds a lock for as long as it lives, and shows a card for as long
// as it takes runs. Removing the card is how others ask it to stop.
const (
	daemonLock = "daemon"
	daemonCard = "daemon.json"
)

// Enlist creates the store if need be, and makes the caller its one daemon
// until it calls resign. If another serves, the error wraps daemon.ErrServed.
func (s *Store) Enlist(ctx context.Context, info daemon.Info) (resign func(), err error) {
	if err := s.create(ctx); err != nil {
		return nil, err
	}
	lock, err := s.lockDaemon(ctx)
	if err != nil {
		return nil, err
	}
	resign = func() {
		os.Remove(s.beside(daemonCard))
		lock.Close()
		s.changes.announce()
	}
	if err := s.showCard(info); err != nil {
		resign()
		return nil, s.fault(err)
	}
	return resign, nil
}

// lockDaemon tries again while the lock's holder shows no card: it is then a
// probe, or a daemon on its way in or out.
func (s *Store) lockDaemon(ctx context.Context) (*flock.Flock, error) {
	lock := flock.New(s.beside(daemonLock), flock.SetPermissions(fileMode))
	for ; ctx.Err() == nil; time.Sleep(2 * time.Millisecond) {
		if locked, err := lock.TryLock(); locked || err != nil {
			return lock, s.fault(err)
		}
		other, serving, err := s.Daemon()
		if err != nil {
			return nil, err
		}
		if serving {
			return nil, fmt.Errorf("%w %s: process %d, since %s; `lab daemon stop` stops it",
				daemon.ErrServed, s.path, other.PID, other.Since.Local().Format(time.DateTime))
		}
	}
	return nil, ctx.Err()
}

func (s *Store) showCard(info daemon.Info) error {
	text, err := json.Marshal(info)
	if err != nil {
		return err
	}
	draft := s.beside(daemonCard + ".draft")
	if err := os.WriteFile(draft, text, fileMode); err != nil {
		return err
	}
	return os.Rename(draft, s.beside(daemonCard))
}

// Daemon returns the daemon that takes runs from the store's queue, if one does.
func (s *Store) Daemon() (info daemon.Info, serving bool, err error) {
	if alive, err := s.held(daemonLock); !alive {
		return info, false, s.fault(err)
	}
	text, err := os.ReadFile(s.beside(daemonCard))
	if errors.Is(err, fs.ErrNotExist) {
		return info, false, nil
	}
	if err == nil {
		err = json.Unmarshal(text, &info)
	}
	return info, err == nil, s.fault(err)
}

// StopDaemon asks the store's daemon, if it has one, to stop, and waits until it has.
func (s *Store) StopDaemon(ctx context.Context) error {
	if err := os.Remove(s.beside(daemonCard)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return s.fault(err)
	}
	s.changes.announce()
	for ; ctx.Err() == nil; time.Sleep(2 * time.Millisecond) {
		alive, err := s.held(daemonLock)
		if _, replaced := os.Stat(s.beside(daemonCard)); !alive || replaced == nil {
			return s.fault(err)
		}
	}
	return ctx.Err()
}

// EnsureDaemon returns once a daemon serves the store. If none does it calls
// start, which must launch one and return a channel that delivers if that
// fails. Of callers that come together, only one starts a daemon.
func (s *Store) EnsureDaemon(ctx context.Context, start func() (failed <-chan error)) error {
	lock, err := s.lock(ctx, "start")
	if err != nil {
		return s.fault(err)
	}
	defer lock.Close()
	var failed <-chan error
	var failure error
	for {
		if _, serving, err := s.Daemon(); serving || err != nil {
			return err
		}
		if failure != nil {
			return failure
		}
		if failed == nil {
			failed = start()
		}
		select {
		case failure = <-failed: // look once more: it may have lost to another
		case <-time.After(2 * time.Millisecond):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}
