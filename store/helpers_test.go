package store_test

import (
	"database/sql"
	"strings"
	"testing"

	"github.com/contentionlab/contentionlab/internal/service/queue/queuetest"
)

var check = queuetest.Check

func must[T any](value T, err error) T { return queuetest.Must(value, err) }

func export(t *testing.T, s queuetest.Fixture, ids ...int64) string {
	var text strings.Builder
	check(t, s.Export(t.Context(), &text, ids))
	return text.String()
}

// openSQL opens a database as another program would.
func openSQL(t *testing.T, path string) *sql.DB {
	db := must(sql.Open("sqlite3", path))
	t.Cleanup(func() { db.Close() })
	return db
}

func execute(t *testing.T, path, statements string) {
	db := openSQL(t, path)
	must(db.ExecContext(t.Context(), statements))
	check(t, db.Close())
}
