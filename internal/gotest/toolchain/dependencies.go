package toolchain

// This file works out what the tests of a package are built from, outside the standard library.

import (
	"context"
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
)

// A graph has some packages, their tests, and all that those import.
type graph struct {
	packages map[string]listedPackage
	hashes   map[string][]byte // of the sources of each package outside the standard library
}

func (t *Toolchain) loadGraph(ctx context.Context, patterns []string) (graph, error) {
	// The race detector has a build tag, which must not change a package's Code.
	listed, err := t.list(ctx, false, graphFields, append([]string{"-deps", "-test"}, patterns...)...)
	g := graph{packages: map[string]listedPackage{}, hashes: map[string][]byte{}}
	for _, entry := range listed {
		g.packages[entry.ImportPath] = entry
		if !entry.Standard {
			g.hashes[entry.ImportPath] = t.hashSources(entry)
		}
	}
	return g, err
}

func (t *Toolchain) hashSources(p listedPackage) []byte {
	files := slices.Concat(p.GoFiles, p.CgoFiles, p.CFiles, p.CXXFiles, p.HFiles, p.SFiles, p.EmbedFiles)
	// These include the files that only a build with the race detector has.
	// Other modules' are left out, because vendoring drops some of them.
	if p.Module != nil && p.Module.Main {
		files = append(files, p.IgnoredGoFiles...)
	}
	hash := sha256.New()
	for _, name := range files {
		text, _ := t.overlay.readFile(filepath.Join(p.Dir, name)) // the build reports a file that cannot be read
		fmt.Fprintln(hash, name, len(text))
		hash.Write(text)
	}
	return hash.Sum(nil)
}

// builtFrom returns a package and all that it or its tests import, less the standard library.
func (g graph) builtFrom(importPath string) []string {
	testMain := g.packages[importPath+".test"]
	all := slices.Concat([]string{importPath}, g.packages[importPath].Deps, testMain.Deps)
	return slices.DeleteFunc(all, func(path string) bool { return g.hashes[path] == nil })
}

func (g graph) code(goVersion, importPath string) [4]byte {
	hash := sha256.New()
	hash.Write([]byte(goVersion))
	for _, path := range g.builtFrom(importPath) {
		hash.Write(g.hashes[path])
	}
	return [4]byte(hash.Sum(nil))
}

// patterns returns a few package patterns, such as "github.com/...", that match
// all that a package is built from and nothing in the standard library.
func (g graph) patterns(goroot, importPath string) []string {
	var patterns []string
	for _, path := range g.builtFrom(importPath) {
		path, _, _ = strings.Cut(path, " ") // a package that is compiled for a test is listed as "p [q.test]"
		first, _, _ := strings.Cut(path, "/")
		pattern := first + "/..."
		// A module may be called database/cache, and a wildcard never matches a folder called vendor.
		if isStandard(pattern, goroot) || strings.Contains(path, "/vendor/") {
			pattern = path
		}
		patterns = append(patterns, pattern)
	}
	slices.Sort(patterns)
	return slices.Compact(patterns)
}
