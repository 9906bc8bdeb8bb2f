package store_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/contentionlab/contentionlab/store"
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// must is for calls whose failure leaves a test nothing to check.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func openAt(t testing.TB, path string) *store.Store {
	s := must(store.Open(path))
	t.Cleanup(func() { check(t, s.Close()) })
	return s
}

func open(t testing.TB) *store.Store { return openAt(t, filepath.Join(t.TempDir(), "lab.db")) }

func export(t *testing.T, s *store.Store, ids ...int64) string {
	var text strings.Builder
	check(t, s.Export(t.Context(), &text, ids))
	return text.String()
}
