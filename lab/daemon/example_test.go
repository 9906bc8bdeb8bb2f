package daemon_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/contentionlab/contentionlab"
	"github.com/contentionlab/contentionlab/lab/daemon"
	"github.com/contentionlab/contentionlab/lab/runs"
)

func ExampleEvents() {
	folder, _ := os.MkdirTemp("", "lab")
	defer os.RemoveAll(folder)
	l, err := contentionlab.Open(filepath.Join(folder, "lab.db"), contentionlab.Options{})
	if err != nil {
		log.Panic(err)
	}
	defer l.Close()

	events := daemon.Events{
		Started: func(run runs.Run) { fmt.Println(run.Name, "started") },
		Ended:   func(run runs.Run) { fmt.Println(run.Name, run.Status) },
	}
	request := runs.Request{File: "idle.lua", Script: "return { actors = { function() end } }"}
	if _, err := l.Run(context.Background(), events, request); err != nil {
		log.Panic(err)
	}
	// Output:
	// idle started
	// idle passed
}
