//go:build !cgo

package database

import "errors"

// errNoSQLite is why this build cannot open a store. Without cgo, go-sqlite3
// compiles to a stub that fails only at first use.
var errNoSQLite = errors.New("this lab was built without cgo, which its SQLite store needs; install a C compiler, and build again with CGO_ENABLED=1")

// driverName is never opened, since errNoSQLite comes first.
const driverName = ""

func isBusy(error) bool { return false }

func sqliteAdvice(error) string { return "" }
