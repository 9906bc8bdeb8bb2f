package store

import (
	"context"
	"crypto/rand"
	"database/sql"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"time"

	"github.com/gofrs/flock"
)

// diedMessage is the message of a run whose lease ended before it did.
const diedMessage = "the process that supervised it died"

// Lease creates the store if need be, and returns a name under which to own
// runs. When release is called or the process dies, those that have not ended
// read as interrupted.
func (s *Store) Lease(ctx context.Context) (owner string, release func(), err error) {
	if err := s.create(ctx); err != nil {
		return "", nil, err
	}
	owner = "lease-" + rand.Text()
	lock, err := s.lock(ctx, owner)
	if err != nil {
		return "", nil, s.fault(err)
	}
	return owner, func() {
		os.Remove(lock.Path())
		lock.Close()
		s.changes.announce()
	}, nil
}

// lock waits for the named lock.
func (s *Store) lock(ctx context.Context, name string) (*flock.Flock, error) {
	lock := flock.New(s.beside(name), flock.SetPermissions(fileMode))
	_, err := lock.TryLockContext(ctx, 2*time.Millisecond)
	return lock, err
}

// held reports whether a live process holds the named lock. The probe takes it
// shared, so that probes do not mistake each other for its holder.
func (s *Store) held(name string) (bool, error) {
	probe := flock.New(s.beside(name), flock.SetFlag(os.O_RDONLY))
	defer probe.Close()
	free, err := probe.TryRLock()
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return !free && err == nil, err
}

// deadOwners returns the owners of unfinished runs whose lease has ended.
//
// A supervisor holds its lease until after its last commit. So if a read made
// after this call finds a run still owned by one of them, it was interrupted.
func (s *Store) deadOwners(db querier) ([]string, error) {
	owners, err := column[string](db, `SELECT DISTINCT owner FROM run WHERE owner IS NOT NULL`)
	if err != nil {
		return nil, err
	}
	var dead []string
	for _, owner := range owners {
		alive, err := s.held(owner)
		if err != nil {
			return nil, err
		}
		if !alive {
			dead = append(dead, owner)
		}
	}
	return dead, nil
}

// reap stores the status that readers already report for the runs of dead owners.
func (s *Store) reap(tx *sql.Tx) error {
	dead, err := s.deadOwners(tx)
	if err != nil || len(dead) == 0 {
		return err
	}
	for _, owner := range dead {
		os.Remove(s.beside(owner))
	}
	_, err = tx.Exec(`UPDATE run SET status = 'interrupted', message = ?, owner = NULL
		WHERE owner IN (SELECT value FROM json_each(?))`, diedMessage, jsonList(dead))
	return err
}

// jsonList lets one parameter of a statement carry a list, for json_each.
func jsonList[T string | int64](items []T) string {
	text, _ := json.Marshal(append([]T{}, items...)) // strings and integers cannot fail
	return string(text)
}
