// Package scripting turns a Lua script, or a litmus test, into workloads that
// the engine in package lab runs.
//
// The top level of a script and its four hooks are Lua 5.1, in a sandbox.
// Actors and outcome functions are compiled, and no interpreter runs in them.
// docs/scripts.md describes the language.
package scripting

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"regexp"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/contentionlab/contentionlab/lab/runs"
	"github.com/contentionlab/contentionlab/scripting/litmus"
)

// The limits of a script.
const (
	MaxSize  = 1 << 20 // bytes of text
	MaxCells = 1 << 20 // of state
	maxText  = 1 << 12 // bytes of a name or a counted key, which every checkpoint carries
)

// A Func is a Go function that scripts call as lab.NAME(...), from hooks and
// from actors. Many threads call it at once, and it must not keep args. An
// error fails the run.
type Func func(args ...int64) (int64, error)

// Options connect a script to the program that runs it. Each may be nil.
type Options struct {
	Funcs  map[string]Func
	Print  func(line string) // receives what the script prints
	Record func(runs.Record) // receives what it passes to lab.record, and may block
}

var errTooLarge = errors.New("the script is past the size limit of 1 MiB; build repeated parts with a loop")

// Decode returns the text of a script saved as UTF-8, or as UTF-16 with a byte-order mark.
func Decode(raw io.Reader) (string, error) {
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(raw, unicode.BOMOverride(transform.Nop)), MaxSize+1))
	if len(text) > MaxSize {
		return "", errTooLarge
	}
	return string(text), err
}

// Translate returns the Lua that a script's text stands for: that of a litmus
// test, or else the text itself.
func Translate(file, text string) (lua string, err error) {
	if len(text) > MaxSize {
		return "", fmt.Errorf("%s: %w", file, errTooLarge)
	}
	if !isLitmus(file, text) {
		return text, nil
	}
	if lua, err = litmus.Translate(file, text, possibleOutcomes); len(lua) > MaxSize {
		return "", fmt.Errorf("%s: the Lua that this test stands for is past the size limit of 1 MiB; use fewer instructions, or name fewer registers", file)
	}
	return lua, err
}

// isLitmus goes by a file's extension or, as for standard input, by whether
// its first line is an architecture and a name, which no Lua begins with.
func isLitmus(file, text string) bool {
	switch strings.ToLower(filepath.Ext(file)) {
	case ".litmus":
		return true
	case ".lua":
		return false
	}
	return litmusHeader.MatchString(text)
}

var litmusHeader = regexp.MustCompile(`^\s*(?i:X86|X86_64|AArch64|ARM|PPC|RISCV|MIPS|LISA|BPF|C)[ \t]+\w`)

// Load runs a script's top level, and returns its workloads with the request's
// settings applied. A mistake in any of them refuses all. The error is ready to
// print, with the file, the line and its text.
//
// The workloads share one Lua state, so run them one at a time.
func Load(ctx context.Context, req runs.Request, opts Options) ([]*Workload, error) {
	if req.File == "" || req.File == "-" {
		req.File = "stdin"
	}
	text, err := Translate(req.File, req.Script)
	if err != nil {
		return nil, err
	}
	return loadLua(ctx, req, text, opts)
}

// loadLua loads text, which stands for the request's script.
func loadLua(ctx context.Context, req runs.Request, text string, opts Options) ([]*Workload, error) {
	s, err := newScript(req, text, opts)
	if err != nil {
		return nil, err
	}
	var workloads []*Workload
	err = s.await(ctx, "the top level", func(ctx context.Context) (err error) {
		workloads, err = s.load(ctx)
		return err
	})
	switch {
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case err != nil:
		return nil, s.present(err)
	}
	return workloads, nil
}
