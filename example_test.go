package contentionlab_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/contentionlab/contentionlab"
	"github.com/contentionlab/contentionlab/lab/condition"
	"github.com/contentionlab/contentionlab/lab/daemon"
	"github.com/contentionlab/contentionlab/lab/runs"
	"github.com/contentionlab/contentionlab/scripting"
)

const script = `return {
  cycles = 1000, threads = 2, state = { count = lab.atomic(0) },
  actors = { function(s, id) s.count:add(lab.square(id)) end },
}`

// A program registers a Go function, serves the queue in its own process,
// submits a script that calls the function, and waits for the stored result.
func Example() {
	folder, _ := os.MkdirTemp("", "lab")
	defer os.RemoveAll(folder)
	square := func(args ...int64) (int64, error) { return args[0] * args[0], nil }
	l, err := contentionlab.Open(filepath.Join(folder, "lab.db"), contentionlab.Options{Funcs: map[string]scripting.Func{"square": square}})
	check(err)
	defer l.Close()

	ctx, stop := context.WithTimeout(context.Background(), time.Minute)
	var serving sync.WaitGroup
	serving.Go(func() { check(l.Serve(ctx, daemon.Options{})) })
	defer serving.Wait()
	defer stop()

	queued, err := l.Submit(ctx, runs.Request{File: "squares.lua", Script: script})
	check(err)
	answer, err := l.Poll(ctx, condition.Query{Run: queued[0].ID, Until: "done and count > 0"})
	check(err)
	fmt.Println(answer)
	// Output: condition met: run 1 (squares) has status passed, count = 5000 (state.count), done = true
}

func check(err error) {
	if err != nil {
		log.Panic(err)
	}
}

// A sweep runs each workload with each value of a parameter.
func ExampleLab_Run_sweep() {
	folder, _ := os.MkdirTemp("", "lab")
	defer os.RemoveAll(folder)
	l, err := contentionlab.Open(filepath.Join(folder, "lab.db"), contentionlab.Options{})
	check(err)
	defer l.Close()

	ended, err := l.Run(context.Background(), daemon.Events{}, runs.Request{
		File: "add.lua",
		Script: `local step = lab.param("step", 1)
			return { cycles = 10, state = { count = 0 }, actors = { function(s) s.count = s.count + step end } }`,
		Sweep: []runs.Parameter{{Name: "step", Values: []string{"1", "5"}}},
	})
	check(err)
	for _, run := range ended {
		fmt.Println(run.Title(), run.State["count"].Cells[0])
	}
	// Output:
	// add (step=1) 10
	// add (step=5) 50
}
