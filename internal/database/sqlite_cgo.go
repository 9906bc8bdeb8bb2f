//go:build cgo

package database

import (
	"database/sql"
	"errors"

	"github.com/mattn/go-sqlite3"
)

// driverName is that of go-sqlite3 with the settings that its DSN cannot express.
const driverName = "sqlite3-contentionlab"

func init() {
	sql.Register(driverName, &sqlite3.SQLiteDriver{ConnectHook: func(conn *sqlite3.SQLiteConn) error {
		// On macOS, fsync leaves data in the drive's cache, even with synchronous=FULL.
		// Other systems ignore this pragma.
		_, err := conn.Exec("PRAGMA fullfsync = ON", nil)
		return err
	}})
}

// errNoSQLite is why this build cannot open a store. With cgo, it can.
var errNoSQLite error

// isBusy reports whether the error will pass once another process lets go of the file.
func isBusy(err error) bool {
	sqliteErr, ok := errors.AsType[sqlite3.Error](err)
	return ok && (sqliteErr.Code == sqlite3.ErrBusy || sqliteErr.Code == sqlite3.ErrProtocol)
}

func sqliteAdvice(err error) string {
	sqliteErr, ok := errors.AsType[sqlite3.Error](err)
	if !ok {
		return ""
	}
	if advice := systemAdvice(sqliteErr.SystemErrno); advice != "" {
		return advice
	}
	switch {
	case sqliteErr.Code == sqlite3.ErrFull:
		return adviceDiskFull
	case sqliteErr.Code == sqlite3.ErrReadonly:
		return adviceReadOnly
	case sqliteErr.Code == sqlite3.ErrNotADB:
		return "it is corrupt, or not a SQLite database at all, and was left as it is; move it away, or name another file"
	case sqliteErr.Code == sqlite3.ErrCorrupt:
		return "it is corrupt, and was left as it is; sqlite3's .recover may save its runs; move it away, or name another file"
	case isBusy(err):
		return "another program has kept it locked for a minute"
	}
	return ""
}
