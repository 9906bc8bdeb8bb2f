package toolchain

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// The flags of `go help build`, less -C and -n, under which nothing could be run.
var (
	switchFlags = []string{"a", "asan", "buildvcs", "cover", "linkshared", "modcacherw", "msan", "race", "trimpath", "v", "work", "x"}
	valueFlags  = []string{
		"asmflags", "buildmode", "compiler", "covermode", "coverpkg", "gccgoflags", "gcflags", "installsuffix",
		"ldflags", "mod", "modfile", "overlay", "p", "pgo", "pkgdir", "tags", "toolexec",
	}
)

// IsBuildFlag reports whether a name, without its dash, is that of a flag which may be in Config.Flags.
func IsBuildFlag(name string) bool {
	return slices.Contains(switchFlags, name) || slices.Contains(valueFlags, name)
}

// buildFlags are the user's flags for the go command.
type buildFlags struct {
	// given are those of the command line, each as -name=value.
	given []string
	// values has the values of each flag in the order that the go command sees
	// them: those of GOFLAGS, and then those of the command line.
	values map[string][]string
}

func parseFlags(goflags string, args []string, race bool) (buildFlags, error) {
	flags := buildFlags{values: map[string][]string{}}
	fromEnv, err := splitQuoted(goflags)
	if err != nil {
		return flags, fmt.Errorf("GOFLAGS: %w", err)
	}
	for _, flag := range fromEnv {
		name, value, _ := strings.Cut(strings.TrimLeft(flag, "-"), "=")
		flags.values[name] = append(flags.values[name], value)
	}
	for len(args) > 0 {
		name, value, rest, err := nextFlag(args)
		if err != nil {
			return flags, err
		}
		if name == "race" && !isBool(value, race) {
			return flags, fmt.Errorf("%s contradicts lab's own --race=%t; give only --race or --race=false, before the --", args[0], race)
		}
		flags.given = append(flags.given, "-"+name+"="+value)
		flags.values[name] = append(flags.values[name], value)
		args = rest
	}
	return flags, nil
}

func isBool(text string, want bool) bool {
	value, err := strconv.ParseBool(text)
	return err == nil && value == want
}

// nextFlag reads the first flag of a command line.
func nextFlag(args []string) (name, value string, rest []string, err error) {
	name, value, hasValue := strings.Cut(strings.TrimLeft(args[0], "-"), "=")
	switch {
	case !strings.HasPrefix(args[0], "-"):
		return "", "", nil, fmt.Errorf("%q is among the build flags; packages go before the --", args[0])
	case !IsBuildFlag(name):
		return "", "", nil, fmt.Errorf("-%s is not one of go's build flags, which are all that may follow the --; `lab help test` lists lab's own", name)
	case hasValue:
		return name, value, args[1:], nil
	case slices.Contains(switchFlags, name):
		return name, "true", args[1:], nil
	case len(args) == 1:
		return "", "", nil, fmt.Errorf("the build flag -%s needs a value", name)
	}
	return name, args[1], args[2:], nil
}

// last returns the value that a flag ends up with, or "" if it is not set.
func (f buildFlags) last(name string) string {
	values := f.values[name]
	if len(values) == 0 {
		return ""
	}
	return values[len(values)-1]
}

// forGo returns the user's flags, and after them those that override some of theirs.
func (f buildFlags) forGo() []string {
	// A timeline quotes source lines, so it needs the real paths of files.
	flags := append(slices.Clone(f.given), "-trimpath=false")
	if f.last("mod") == "mod" {
		flags = append(flags, "-mod=readonly") // the same build, but go.mod and go.sum are never rewritten
	}
	if len(f.values["ldflags"]) == 0 {
		flags = append(flags, "-ldflags=-w") // go test also leaves out DWARF, which slows the link, unless it is given -c
	}
	return flags
}

// withCompilerFlag returns -gcflags that give one more flag to the packages outside
// the standard library, which the patterns match. Such flags do not add up: a package
// gets only the last whose pattern matches it. So the user's are all repeated, with
// the flag put into each.
//
// Giving the flag to "all" and taking it from "std" would be simpler. But in Go 1.27,
// "std" does not match a package that only tests import.
func (f buildFlags) withCompilerFlag(flag string, patterns []string, goroot string) []string {
	var values []string
	giveToEach := func(flags string) {
		for _, pattern := range patterns {
			values = append(values, pattern+"="+flags)
		}
	}
	giveToEach(flag)
	for _, value := range f.values["gcflags"] {
		value = strings.TrimSpace(value)
		pattern, theirs, _ := strings.Cut(value, "=")
		switch {
		case pattern == "all" || pattern == "...":
			values = append(values, value)
			giveToEach(theirs + " " + flag)
		case isStandard(pattern, goroot):
			values = append(values, value)
		default:
			values = append(values, value+" "+flag)
		}
	}
	for i, value := range values {
		values[i] = "-gcflags=" + value
	}
	return values
}

// isStandard reports whether a package pattern, such as net/..., lies in the standard library.
func isStandard(pattern, goroot string) bool {
	if pattern == "std" {
		return true
	}
	folder, _, _ := strings.Cut(pattern, "...")
	if folder == "" || strings.HasPrefix(folder, ".") {
		return false
	}
	_, err := os.Stat(filepath.Join(goroot, "src", folder))
	return err == nil
}

// splitQuoted splits a variable such as GOFLAGS into words, as the go command
// does. Quotes count only around a whole word, and nothing can be escaped.
func splitQuoted(text string) ([]string, error) {
	var words []string
	for {
		text = strings.TrimSpace(text)
		if text == "" {
			return words, nil
		}
		if text[0] != '"' && text[0] != '\'' {
			word := strings.Fields(text)[0]
			words = append(words, word)
			text = text[len(word):]
			continue
		}
		word, rest, closed := strings.Cut(text[1:], text[:1])
		if !closed {
			return nil, errors.New("a quote is not closed")
		}
		words = append(words, word)
		text = rest
	}
}
