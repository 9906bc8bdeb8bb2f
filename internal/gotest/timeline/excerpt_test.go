package timeline

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestExcerptsHaveTheSourceAroundTheSteps(t *testing.T) {
	var text strings.Builder
	for line := 1; line <= 40; line++ {
		fmt.Fprintf(&text, "// %d\r\n", line)
	}
	file := filepath.Join(t.TempDir(), "jobs.go")
	if err := os.WriteFile(file, []byte(strings.TrimSpace(text.String())), 0o600); err != nil {
		t.Fatal(err)
	}
	r := newRecorder()
	r.lock(r.start(0), file, 2, true)
	r.lock(r.start(0), file, 9, true)
	r.lock(r.start(0), file, 38, true)
	r.lock(r.start(0), "/pool/missing.go", 1, true)

	var got []string
	for _, excerpt := range r.tell(Deadlock, "").Excerpts {
		lines := excerpt.Lines
		got = append(got, fmt.Sprintf("%s:%d has %d lines, %s to %s", excerpt.File, excerpt.FirstLine, len(lines), lines[0], lines[len(lines)-1]))
	}
	want := []string{"jobs.go:1 has 14 lines, // 1 to // 14", "jobs.go:33 has 8 lines, // 33 to // 40"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
