package database

// A run that has not ended may have an owner: the name of a lock that its
// supervisor holds from before it claims the run until after its last commit.
// So a run whose owner's lock is free was interrupted. Readers report that at
// once, and the next writer to call Reap stores it.

import (
	"database/sql"
	"os"
)

// InterruptedMessage is the message of a run whose owner died.
const InterruptedMessage = "the process that supervised it died"

// owners returns the owners of unfinished runs, by whether they are alive.
func (db *DB) owners(q Querier) (live, dead []string, err error) {
	// This steps through the index from one owner to the next. DISTINCT would read
	// an entry for every queued run, and so take quadratic time over a long sweep.
	all, err := Column[string](q, `WITH RECURSIVE owners (holder) AS (
			SELECT min(owner) FROM run WHERE owner IS NOT NULL
			UNION ALL SELECT (SELECT min(owner) FROM run WHERE owner > holder) FROM owners WHERE holder IS NOT NULL)
		SELECT holder FROM owners WHERE holder IS NOT NULL`)
	if err != nil {
		return nil, nil, err
	}
	for _, owner := range all {
		alive, err := db.IsLocked(owner)
		switch {
		case err != nil:
			return nil, nil, err
		case alive:
			live = append(live, owner)
		default:
			dead = append(dead, owner)
		}
	}
	return live, dead, nil
}

// DeadOwners returns the owners of unfinished runs whose lock is free. Call it
// before reading the runs: an owner may also have finished since its name was
// read, and then a later read finds none of its runs still owned.
func (db *DB) DeadOwners(q Querier) ([]string, error) {
	_, dead, err := db.owners(q)
	return dead, err
}

// Reap stores the status that readers already report for the runs of dead owners.
func (db *DB) Reap(tx *sql.Tx) error {
	dead, err := db.DeadOwners(tx)
	if err != nil || len(dead) == 0 {
		return err
	}
	for _, owner := range dead {
		os.Remove(db.LockPath(owner))
	}
	_, err = tx.Exec(`UPDATE run SET status = 'interrupted', message = ?, owner = NULL
		WHERE owner IN (SELECT value FROM json_each(?))`, InterruptedMessage, JSONList(dead))
	return err
}
