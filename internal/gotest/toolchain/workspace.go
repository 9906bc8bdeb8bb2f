package toolchain

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/mod/modfile"
)

// copyWorkspace returns the GOWORK to build with, given the user's. The go command
// adds checksums to the go.work.sum beside that file even under -mod=readonly, so it
// gets a copy of both in the work folder.
func (t *Toolchain) copyWorkspace(gowork string) (string, error) {
	if gowork == "" || gowork == "off" {
		return "off", nil
	}
	// A vendor folder is looked for beside the file, and needs no checksums.
	if _, err := os.Stat(filepath.Join(filepath.Dir(gowork), "vendor")); err == nil {
		return gowork, nil
	}
	text, err := t.overlay.readFile(gowork)
	if err != nil {
		return "", err
	}
	file, err := modfile.ParseWork(gowork, text, nil)
	if err != nil {
		return "", err
	}
	for _, use := range file.Use {
		makeAbsolute(use.Syntax, use.Path, filepath.Dir(gowork))
	}
	for _, replace := range file.Replace {
		if replace.New.Version == "" {
			makeAbsolute(replace.Syntax, replace.New.Path, filepath.Dir(gowork))
		}
	}
	sums, err := t.overlay.readFile(gowork + ".sum")
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", err
	}
	copied := filepath.Join(t.work.path, "go.work")
	return copied, errors.Join(writeFile(copied, modfile.Format(file.Syntax)), writeFile(copied+".sum", sums))
}

// makeAbsolute changes a line that ends with the path of a folder, which may be relative to root.
func makeAbsolute(line *modfile.Line, path, root string) {
	if !filepath.IsAbs(path) {
		line.Token[len(line.Token)-1] = modfile.AutoQuote(filepath.Join(root, path))
	}
}
