// Package scripts holds the built-in workloads, a course on concurrency in
// which most lessons run a broken version beside its fix.
package scripts

import (
	"embed"
	"fmt"
	"strings"

	"github.com/contentionlab/contentionlab/internal/base/suggest"
)

//go:embed *.lua
var files embed.FS

// readingOrder names every lesson. docs/lessons.md has them in the same order, which a test checks.
var readingOrder = []string{
	// Interleavings.
	"increment", "lost_update", "increment_suite", "three_threads", "three_threads_hooks",
	"check_then_act", "refcount", "transfer", "publication", "double_checked_locking",
	// Reorderings.
	"store_buffering", "fences", "peterson", "dekker",
	// Locks, and doing without them.
	"spin_lock", "ticket_lock", "reader_writer", "lock_order", "seqlock", "aba",
	// What contention costs.
	"increment_table", "false_sharing", "sharded_counter", "pool_size",
	// Watching a run.
	"random_records",
}

// A Script is one lesson.
type Script struct {
	Name    string `json:"name"`
	Summary string `json:"summary"` // its first line
}

// List returns the scripts in reading order.
func List() []Script {
	list := make([]Script, len(readingOrder))
	for i, name := range readingOrder {
		text, _ := Text(name) // a test checks that each has its file
		firstLine, _, _ := strings.Cut(text, "\n")
		list[i] = Script{Name: name, Summary: strings.TrimSpace(strings.TrimPrefix(firstLine, "--"))}
	}
	return list
}

// Text returns a script by its name, with or without .lua.
func Text(name string) (string, error) {
	name = strings.TrimSuffix(strings.ToLower(name), ".lua")
	text, err := files.ReadFile(name + ".lua")
	if err != nil {
		return "", fmt.Errorf("there is no example %q; %s", name, suggest.Hint(name, "", readingOrder))
	}
	return string(text), nil
}
