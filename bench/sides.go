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

// A side is one of the two programs in a contest. Each call makes one run.
type side func() (figures, error)

// programs are the ones that bench builds. Their folder also holds lab's store.
type programs struct{ dir string }

func build(dir string) (programs, error) {
	output, err := exec.Command("go", "build", "-o", dir, "./cmd/lab", "./bench/baselines/handwritten").CombinedOutput()
	if err != nil {
		return programs{}, fmt.Errorf("building, from the root of the repository: %w\n%s", err, output)
	}
	return programs{dir}, nil
}

func (p programs) path(name string) string { return filepath.Join(p.dir, name) }

// lab runs a script as a user does: through `lab run`, with a worker and a store.
func (p programs) lab(args ...string) side { return p.labWithInput("", args...) }

func (p programs) labWithInput(stdin string, args ...string) side {
	args = append([]string{"run", "--json", "--db", p.path("lab.db")}, args...)
	return func() (figures, error) {
		command := exec.Command(p.path("lab"), args...)
		command.Stdin = strings.NewReader(stdin)
		result, err := outputOf[lab.Result](command)
		if err != nil {
			return nil, err
		}
		return figuresOf(result)
	}
}

// handwritten runs the baseline that is written in Go.
func (p programs) handwritten(args ...string) side { return baseline(p.path("handwritten"), args...) }

// jvm runs the baseline that is written in Java.
func jvm(args ...string) side {
	return baseline("java", append([]string{"bench/baselines/Baselines.java"}, args...)...)
}

func baseline(program string, args ...string) side {
	return func() (figures, error) { return outputOf[figures](exec.Command(program, args...)) }
}

// inProcess runs a script in this process: no worker, no checkpoints, no store.
func inProcess(file string) side {
	return func() (figures, error) {
		text, err := os.ReadFile(file)
		if err != nil {
			return nil, err
		}
		ctx := context.Background()
		workloads, err := scripting.Load(ctx, runs.Request{File: file, Script: string(text), Seed: runs.NewSeed()}, scripting.Options{})
		if err != nil {
			return nil, err
		}
		result, err := workloads[0].Run(ctx)
		if err != nil {
			return nil, err
		}
		return figuresOf(result)
	}
}

// outputOf runs a command, and decodes the JSON that it prints. The exit status counts
// only if there is none, because lab exits 1 with a result when it finds a bug.
func outputOf[T any](command *exec.Cmd) (T, error) {
	var stderr bytes.Buffer
	command.Stderr = &stderr
	stdout, errRun := command.Output()
	var value T
	if err := json.Unmarshal(stdout, &value); err != nil {
		return value, fmt.Errorf("%s: %w\n%s", command, errors.Join(errRun, err), &stderr)
	}
	return value, nil
}
