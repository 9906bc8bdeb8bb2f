//go:build cgo

package store

import (
	"errors"
	"syscall"

	"github.com/mattn/go-sqlite3"
)

// errNoSQLite is why this build cannot open a store. With cgo, it can.
var errNoSQLite error

// busy reports whether the error is one that passes when another process lets go.
func busy(err error) bool {
	e, ok := errors.AsType[sqlite3.Error](err)
	return ok && (e.Code == sqlite3.ErrBusy || e.Code == sqlite3.ErrProtocol)
}

func sqliteCause(err error) string {
	e, ok := errors.AsType[sqlite3.Error](err)
	switch {
	case !ok:
		return ""
	case e.Code == sqlite3.ErrFull, e.SystemErrno == syscall.ENOSPC, e.SystemErrno == syscall.EDQUOT, e.SystemErrno == syscall.EFBIG:
		return diskFull
	case e.Code == sqlite3.ErrReadonly, e.SystemErrno == syscall.EACCES, e.SystemErrno == syscall.EROFS:
		return readOnly
	case e.Code == sqlite3.ErrNotADB:
		return "it is corrupt, or not a SQLite database at all, and was left as it is; move it away, or name another file"
	case e.Code == sqlite3.ErrCorrupt:
		return "it is corrupt, and was left as it is; sqlite3's .recover may save its runs; move it away, or name another file"
	case busy(err):
		return "another program has kept it locked for a minute"
	}
	return ""
}
