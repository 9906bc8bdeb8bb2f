package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/lab/runs"
	"github.com/contentionlab/contentionlab/scripting"
)

// figures are what one run measured, under the names that the baselines print.
type figures map[string]float64

// A side makes one run.
type side func() (figures, error)

// programs is the folder that holds the built programs and lab's store.
type programs string

func build(dir string) (programs, error) {
	said, err := exec.Command("go", "build", "-o", dir, "./cmd/lab", "./bench/baselines/handwritten").CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("building, from the root of the repository: %w\n%s", err, said)
	}
	return programs(dir), nil
}

func (p programs) path(name string) string { return filepath.Join(string(p), name) }

// decode runs a command that prints JSON. Exit status 1 is a verdict of lab's, and comes with it.
func decode[T any](command *exec.Cmd) (v T, err error) {
	var said bytes.Buffer
	command.Stderr = &said
	out, errRun := command.Output()
	if err := json.Unmarshal(out, &v); err != nil {
		return v, fmt.Errorf("%s: %w\n%s", command, errors.Join(errRun, err), &said)
	}
	return v, nil
}

func baseline(argv ...string) side {
	return func() (figures, error) { return decode[figures](exec.Command(argv[0], argv[1:]...)) }
}

func jvm(args ...string) side {
	return baseline(append([]string{"java", "bench/baselines/Baselines.java"}, args...)...)
}

func (p programs) handwritten(args ...string) side {
	return baseline(append([]string{p.path("handwritten")}, args...)...)
}

// lab runs a script through lab run, with the store on.
func (p programs) lab(args ...string) side { return p.labOn("", args...) }

func (p programs) labOn(stdin string, args ...string) side {
	return func() (figures, error) {
		command := exec.Command(p.path("lab"), append([]string{"run", "--json", "--db", p.path("lab.db")}, args...)...)
		command.Stdin = strings.NewReader(stdin)
		res, err := decode[lab.Result](command)
		if err != nil {
			return nil, err
		}
		return figuresOf(res)
	}
}

// bare runs a script in this process: no worker, no checkpoints, no store.
func bare(file string) side {
	return func() (figures, error) {
		text, err := os.ReadFile(file)
		if err != nil {
			return nil, err
		}
		workloads, err := scripting.Load(context.Background(), runs.Request{File: file, Script: string(text), Seed: runs.NewSeed()}, scripting.Options{})
		if err != nil {
			return nil, err
		}
		res, err := workloads[0].Run(context.Background())
		if err != nil {
			return nil, err
		}
		return figuresOf(res)
	}
}

func figuresOf(res lab.Result) (figures, error) {
	if len(res.Sets) != 1 || res.Sets[0].Cycles == 0 {
		return nil, fmt.Errorf("the run is %s: %s", res.Status, res.Message)
	}
	set := res.Sets[0]
	seconds, cycles := set.Elapsed.Seconds(), float64(set.Cycles)
	f := figures{
		"round_trip_ns": res.RoundTripNs, "round_trip_after_ns": res.RoundTripAfterNs,
		"ms": 1000 * seconds, "ns_per_cycle": set.NsPerCycle, "cycles_per_sec": cycles / seconds, "ops_per_sec": set.OpsPerSec,
		"outcomes": float64(len(set.Outcomes)), "rarest_per_sec": cycles / seconds,
	}
	for _, o := range set.Outcomes {
		f["rarest_per_sec"] = min(f["rarest_per_sec"], float64(o.Count)/seconds)
		if o.Grade == lab.Interesting {
			f["hits_per_sec"] += float64(o.Count) / seconds
		}
	}
	if count, kept := res.State["count"]; kept {
		lost := cycles*float64(set.Threads) - float64(count.Cells[0])
		f["lost_per_sec"], f["lost_per_100_cycles"] = lost/seconds, 100*lost/cycles
	}
	return f, nil
}
