package toolchain

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
)

// An overlay maps the absolute paths of files to those that the build reads in their place.
type overlay map[string]string

// overlayFile is the format of the file that -overlay names.
type overlayFile struct{ Replace overlay }

// readOverlay reads the user's own overlay. The name is empty if they have none.
func readOverlay(name string) (overlay, error) {
	replaced := overlay{}
	if name == "" {
		return replaced, nil
	}
	text, err := os.ReadFile(name)
	if err != nil {
		return nil, fmt.Errorf("-overlay: %w", err)
	}
	var file overlayFile
	if err := json.Unmarshal(text, &file); err != nil {
		return nil, fmt.Errorf("-overlay: %s: %w", name, err)
	}
	for path, replacement := range file.Replace {
		path, err := filepath.Abs(path)
		if err != nil {
			return nil, err
		}
		replaced[path] = replacement
	}
	return replaced, nil
}

// readFile returns a file as the build sees it.
func (o overlay) readFile(path string) ([]byte, error) {
	if replacement, ok := o[path]; ok {
		path = replacement
	}
	return os.ReadFile(path)
}

// write puts the patched files of a GOROOT into a folder. It returns a file for
// -overlay that lists both them and the user's, since the go command takes only one.
func (o overlay) write(folder, goroot string, patched map[string][]byte) (string, error) {
	all := maps.Clone(o)
	for name, text := range patched {
		original := filepath.Join(goroot, "src", name)
		if _, taken := o[original]; taken {
			return "", fmt.Errorf("-overlay replaces %s, which lab has to patch; leave that file out", original)
		}
		all[original] = filepath.Join(folder, name)
		// The compiler records an overlaid file's whole path, but the build cache ignores where GOROOT
		// is. This comment keeps a build from reusing one that has the paths of another GOROOT.
		stamped := fmt.Sprintf("%s\n// GOROOT: %q\n", text, goroot)
		if err := writeFile(all[original], []byte(stamped)); err != nil {
			return "", err
		}
	}
	text, err := json.Marshal(overlayFile{Replace: all})
	if err != nil {
		return "", err
	}
	name := filepath.Join(folder, "overlay.json")
	return name, writeFile(name, text)
}

func writeFile(path string, text []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return os.WriteFile(path, text, 0o600)
}
