package scripting_test

import (
	"context"
	"fmt"
	"log"

	"github.com/contentionlab/contentionlab/lab/runs"
	"github.com/contentionlab/contentionlab/scripting"
)

// A script's actors call a function of the program that runs them.
func Example() {
	const script = `return {
	  cycles = 100, threads = 3,
	  state = { total = lab.atomic(0) },
	  actors = { function(s, id) s.total:add(lab.square(id)) end },
	}`
	square := func(args ...int64) (int64, error) { return args[0] * args[0], nil }

	ctx := context.Background()
	workloads, err := scripting.Load(ctx, runs.Request{File: "squares.lua", Script: script},
		scripting.Options{Funcs: map[string]scripting.Func{"square": square}})
	if err != nil {
		log.Fatal(err)
	}
	res, err := workloads[0].Run(ctx)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(res.Name, res.Status, res.State["total"].Native())
	// Output: squares passed 1400
}

func ExampleLoad_mistake() {
	const script = `return {
	  state = { count = 0 },
	  actors = { function(s) s.cuont = 1 end },
	}`
	_, err := scripting.Load(context.Background(), runs.Request{File: "race.lua", Script: script}, scripting.Options{})
	fmt.Println(err)
	// Output:
	// race.lua:3: s.cuont is not a state field; did you mean s.count?
	//     3 | actors = { function(s) s.cuont = 1 end },
}
