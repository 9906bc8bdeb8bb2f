// Package patch puts a scheduler into Go's standard library. It reads the user's own
// toolchain, and returns the changed files for `go build -overlay`. It writes nothing.
//
// The scheduler is in the folder scheduler, and the loop over schedules in harness.
// hooks.go lists the places at which the standard library calls them.
package patch

import (
	"bytes"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"regexp"
	"slices"
)

// CompilerFlag must be given for each package outside the standard library, in a build
// without the race detector. Otherwise the compiler turns calls of sync/atomic's
// functions into single instructions, which are no points.
const CompilerFlag = "-d=ssa/intrinsics/off"

//go:embed protocol/*.go scheduler/*.go harness/*.go
var additions embed.FS

// destinations gives the package of the standard library that each folder's files join.
var destinations = map[string]string{"protocol": "runtime", "scheduler": "runtime", "harness": "testing"}

// Files returns the files that are changed or added, by their slash paths under GOROOT/src.
// If that Go version lacks places that the scheduler must hook, the error names them all.
func Files(goroot string) (map[string][]byte, error) {
	files, err := addedFiles()
	if err != nil {
		return nil, err
	}
	var missing []error
	for _, name := range slices.Sorted(maps.Keys(hooks)) {
		file, err := readSource(goroot, name)
		if err != nil {
			missing = append(missing, err)
			continue
		}
		for _, edit := range hooks[name] {
			missing = append(missing, edit(file))
		}
		files[name] = withImports(file.patched())
	}
	if err := errors.Join(missing...); err != nil {
		return nil, fmt.Errorf("this version of Go lacks a place that lab test must hook:\n%w", err)
	}
	return files, nil
}

var (
	packageClause  = regexp.MustCompile(`(?m)^package \w+`)
	protocolImport = regexp.MustCompile(`(?m)^(import)?\s*"[^"\n]*/patch/protocol"$`)
	protocolName   = regexp.MustCompile(`\bprotocol\.`)
)

func addedFiles() (map[string][]byte, error) {
	names, err := fs.Glob(additions, "*/*.go")
	if err != nil {
		return nil, err
	}
	files := map[string][]byte{}
	for _, name := range names {
		folder, base := path.Dir(name), path.Base(name)
		if base == "borrowed.go" || base == "doc.go" {
			continue
		}
		text, err := additions.ReadFile(name)
		if err != nil {
			return nil, err
		}
		destination := destinations[folder]
		text = packageClause.ReplaceAll(text, []byte("package "+destination))
		// The protocol's files are in the same package as the scheduler's there.
		text = protocolImport.ReplaceAll(text, nil)
		text = protocolName.ReplaceAll(text, nil)
		files[destination+"/lab_"+folder+"_"+base] = withImports(text)
	}
	return files, nil
}

// withImports adds the imports that hooks use, on the line of the package clause.
func withImports(text []byte) []byte {
	var imports []byte
	for _, name := range []string{"runtime", "unsafe"} {
		if bytes.Contains(text, []byte("lab"+name+".")) {
			imports = fmt.Appendf(imports, "; import lab%s %q", name, name)
		}
	}
	if imports == nil {
		return text
	}
	end := packageClause.FindIndex(text)[1]
	return slices.Concat(text[:end], imports, text[end:])
}
