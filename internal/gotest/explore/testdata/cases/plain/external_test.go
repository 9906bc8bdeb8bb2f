package plain_test

import "testing"

// The package itself has a test of this name too, which passes.
// want: failure
func TestNamesake(t *testing.T) { t.Fatal("the second of its name") }
