package database

import (
	"database/sql"
	_ "embed"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
)

// applicationID marks a SQLite file as a store. It spells "Lab!".
const applicationID = 0x4c616221

var (
	//go:embed schema/1.sql
	schema1 string
	//go:embed schema/2.sql
	schema2 string
)

// migrations[v] takes a store from version v to version v+1. A released one never changes.
var migrations = []string{schema1, schema2}

// schemaVersion returns the version of a store, or why the file is not one to use. It only reads.
func schemaVersion(q Querier) (int, error) {
	var application, version int
	err := q.QueryRow(`SELECT * FROM pragma_application_id, pragma_user_version`).Scan(&application, &version)
	switch {
	case err != nil:
		return 0, err
	case application != applicationID || version < 1:
		return 0, errors.New("it is another program's SQLite database, not a lab store, and was left as it is; name another file")
	case version > len(migrations):
		return 0, fmt.Errorf("a newer lab wrote it (schema version %d; this lab knows up to %d), and it was left as it is; upgrade lab, or name another file",
			version, len(migrations))
	}
	return version, nil
}

// checkUnfamiliarFile refuses a file that is no store, if no lab has written to
// it at this path. It reads the file as immutable, because opening it in the usual
// way would replay another program's journal or write-ahead log into it.
func (db *DB) checkUnfamiliarFile() error {
	if db.hasLockFolder() {
		return nil
	}
	pool, err := openReader(db.path, true)
	if err != nil {
		return err
	}
	defer pool.Close()
	_, err = schemaVersion(pool)
	if db.hasLockFolder() {
		return nil // a lab has begun to write meanwhile, so the read may have been torn
	}
	return err
}

// upgrade brings the store to the current schema.
func (db *DB) upgrade() error {
	writer, err := db.openWriter(syncAtCommit)
	if err != nil {
		return err
	}
	defer writer.Close()
	return transact(writer, upgradeIn)
}

func upgradeIn(tx *sql.Tx) error {
	// The version is read inside the transaction, since another process may have been first.
	version, err := schemaVersion(tx)
	if err != nil {
		return err
	}
	return migrate(tx, version)
}

func migrate(tx *sql.Tx, from int) error {
	for _, step := range migrations[from:] {
		if _, err := tx.Exec(step); err != nil {
			return err
		}
	}
	_, err := tx.Exec(fmt.Sprintf("PRAGMA application_id = %d; PRAGMA user_version = %d", applicationID, len(migrations)))
	return err
}

// readUpgradedCopy points the reader at an upgraded, temporary copy of the store.
// It serves an old store that cannot be written, such as one in an archive.
func (c *connections) readUpgradedCopy(path string, immutable bool) error {
	folder, err := os.MkdirTemp("", "lab-upgrade-")
	if err != nil {
		return copyError(err)
	}
	reader, err := openUpgradedCopy(path, immutable, filepath.Join(folder, "lab.db"))
	if err != nil {
		os.RemoveAll(folder)
		return copyError(err)
	}
	c.reader.Close()
	c.reader = reader
	c.copyFolder = folder
	c.snapshot = true
	return nil
}

// copyError does not wrap its cause, which Wrap would take for a fault of the store's own file.
func copyError(cause error) error {
	return fmt.Errorf("it is read-only and of an older version, so it is read through a copy in %s, which failed: %s", os.TempDir(), cause.Error())
}

func openUpgradedCopy(path string, immutable bool, copyPath string) (*sql.DB, error) {
	original, err := openSQLite(path, url.Values{"immutable": {fmt.Sprint(immutable)}})
	if err != nil {
		return nil, err
	}
	defer original.Close()
	if _, err := original.Exec(`VACUUM INTO ?`, copyPath); err != nil {
		return nil, err
	}
	writer, err := openUnsynced(copyPath)
	if err != nil {
		return nil, err
	}
	defer writer.Close()
	if err := transact(writer, upgradeIn); err != nil {
		return nil, err
	}
	return openReader(copyPath, true)
}

// openUnsynced opens a file that no other process uses, and that is thrown away after a crash.
func openUnsynced(path string) (*sql.DB, error) {
	return openSQLite(path, url.Values{"_journal_mode": {"MEMORY"}, "_synchronous": {"OFF"}})
}
