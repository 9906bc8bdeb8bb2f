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

// course has every lesson, by topic. docs/lessons.md has them in the same order, which a test checks.
var course = []struct {
	topic   string
	lessons []string
}{
	{"Interleavings", []string{
		"increment", "lost_update", "increment_suite", "three_threads", "three_threads_hooks",
		"check_then_act", "refcount", "transfer", "publication", "double_checked_locking",
	}},
	{"Reorderings", []string{"store_buffering", "fences", "peterson", "dekker"}},
	{"Memory orders", []string{"message_passing", "spin_lock_release", "spsc_ring", "load_buffering", "iriw"}},
	{"Locks", []string{"spin_lock", "ticket_lock", "reader_writer", "lock_order", "once"}},
	{"Waiting and waking", []string{"lost_wakeup", "signal_or_broadcast", "add_after_wait", "singleflight"}},
	{"Channels", []string{"pool_shutdown", "abandoned_reply"}},
	{"Doing without locks", []string{"seqlock", "treiber_stack", "aba", "michael_scott_queue"}},
	{"What contention costs", []string{"increment_table", "false_sharing", "sharded_counter", "choose_a_lock", "pool_size"}},
	{"Watching a run", []string{"random_records"}},
}

// A Script is one lesson.
type Script struct {
	Name    string `json:"name"`
	Summary string `json:"summary"` // its first line
	Topic   string `json:"topic"`
}

// List returns the scripts in reading order, in which those of one topic are together.
func List() []Script {
	var list []Script
	for _, part := range course {
		for _, name := range part.lessons {
			text, _ := files.ReadFile(name + ".lua") // a test checks that each has its file
			firstLine, _, _ := strings.Cut(string(text), "\n")
			list = append(list, Script{Name: name, Summary: strings.TrimSpace(strings.TrimPrefix(firstLine, "--")), Topic: part.topic})
		}
	}
	return list
}

// Text returns a script by its name, with or without .lua.
func Text(name string) (string, error) {
	name = strings.TrimSuffix(strings.ToLower(name), ".lua")
	text, err := files.ReadFile(name + ".lua")
	if err != nil {
		var names []string
		for _, part := range course {
			names = append(names, part.lessons...)
		}
		return "", fmt.Errorf("there is no example %q; %s", name, suggest.Hint(name, "", names))
	}
	return string(text), nil
}
