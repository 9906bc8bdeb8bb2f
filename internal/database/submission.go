package database

// A script can take any time to load, and its runs are stored only afterwards.
// Meanwhile, and for good if it does not load, the newest runs in the store are
// those of the command before, and a poll must not answer for them.
//
// So a submitter first makes a marker in the folder of locks, and holds its lock.
// It removes the marker once its runs are committed. A marker that is locked thus
// means Loading. One that is not locked means Refused, whether its submitter failed
// or died, and it stays until the next submission begins. One that began
// earlier and is stored later leaves it, since that is not the latest command.

import (
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"strings"

	"github.com/contentionlab/contentionlab/lab/runs"
	"github.com/gofrs/flock"
)

const markerPrefix = "submission-"

// A Marker shows readers that a submission has begun. The methods of a nil Marker do nothing.
type Marker struct {
	db   *DB
	name string
	lock *flock.Flock
}

// MarkSubmission makes a marker. It returns nil if the store is missing, since
// there is then no earlier run. It also returns nil if the store cannot be written,
// which the attempt to store the runs will report.
func (db *DB) MarkSubmission(ctx context.Context) *Marker {
	// Opening the writer makes the folder, but only beside a file that is a store.
	if !db.hasLockFolder() {
		if _, err := db.writer(syncAtCommit); err != nil {
			return nil
		}
	}
	// The marker gets its name only once it is locked, so that it never looks refused by mistake.
	suffix := rand.Text()
	lock, err := db.Lock(context.WithoutCancel(ctx), "draft-"+suffix)
	if err != nil {
		return nil
	}
	marker := &Marker{db: db, name: markerPrefix + suffix, lock: lock}
	if err := os.Rename(lock.Path(), db.LockPath(marker.name)); err != nil {
		lock.Close()
		return nil
	}
	db.removeRefused()
	return marker
}

// Stored removes the marker. Call it after the runs are committed.
func (m *Marker) Stored() {
	if m == nil {
		return
	}
	os.Remove(m.db.LockPath(m.name))
	m.Close()
}

// Close ends the submission. Unless Stored was called, it then counts as refused.
func (m *Marker) Close() {
	if m == nil || !m.lock.Locked() {
		return
	}
	m.lock.Close()
	m.db.WakeReaders()
}

// Submission returns the state that the markers show. Call it before reading the
// newest runs, since a submitter commits before it removes its marker.
func (db *DB) Submission() (runs.Submission, error) {
	loading, refused, err := db.markers()
	switch {
	case err != nil:
		return runs.Stored, db.Wrap(err)
	case len(loading) > 0:
		return runs.Loading, nil
	case len(refused) > 0:
		return runs.Refused, nil
	}
	return runs.Stored, nil
}

func (db *DB) removeRefused() {
	_, refused, _ := db.markers() // one that is missed only makes polls wait
	for _, name := range refused {
		os.Remove(db.LockPath(name))
	}
}

func (db *DB) markers() (loading, refused []string, err error) {
	entries, err := os.ReadDir(db.lockFolder())
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil, nil
	}
	if err != nil {
		return nil, nil, err
	}
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), markerPrefix) {
			continue
		}
		alive, err := db.IsLocked(entry.Name())
		switch {
		case err != nil:
			return nil, nil, err
		case alive:
			loading = append(loading, entry.Name())
		default:
			refused = append(refused, entry.Name())
		}
	}
	return loading, refused, nil
}
