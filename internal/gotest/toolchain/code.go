package toolchain

import (
	"context"
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"slices"
)

// Codes returns, by import path, a hash of what the tests of each package are built
// from: the Go version, and the sources of every package outside the standard library
// that they depend on. It is the same in any checkout, whether vendored or not.
func (t *Toolchain) Codes(ctx context.Context, patterns []string) (map[string][4]byte, error) {
	// The race detector has a build tag, which must not change the hash.
	listed, err := t.list(ctx, false, codeFields, append([]string{"-deps", "-test"}, patterns...)...)
	if err != nil {
		return nil, err
	}
	sources := map[string][]byte{}
	dependencies := map[string][]string{}
	for _, entry := range listed {
		dependencies[entry.ImportPath] = entry.Deps
		if !entry.Standard {
			sources[entry.ImportPath] = t.hashSources(entry)
		}
	}
	codes := map[string][4]byte{}
	for _, entry := range listed {
		if entry.DepOnly {
			continue
		}
		hash := sha256.New()
		hash.Write([]byte(t.Version))
		hash.Write(sources[entry.ImportPath])
		// The main package of its test binary has this name.
		for _, dependency := range dependencies[entry.ImportPath+".test"] {
			hash.Write(sources[dependency])
		}
		codes[entry.ImportPath] = [4]byte(hash.Sum(nil))
	}
	return codes, nil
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
