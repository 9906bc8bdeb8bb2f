//go:build !cgo

package store

import "errors"

// errNoSQLite is why this build cannot open a store.
var errNoSQLite = errors.New("this lab was built without cgo, which its SQLite store needs; install a C compiler, and build again with CGO_ENABLED=1")

func busy(error) bool { return false }

func sqliteCause(error) string { return "" }
