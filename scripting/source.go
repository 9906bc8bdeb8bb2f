package scripting

import (
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"regexp"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/contentionlab/contentionlab/scripting/litmus"
)

var errTooLarge = errors.New("the script is past the size limit of 1 MiB; build repeated parts with a loop")

// Decode returns the text of a script saved as UTF-8, or as UTF-16 with a byte-order mark.
func Decode(raw io.Reader) (string, error) {
	decoded := transform.NewReader(raw, unicode.BOMOverride(transform.Nop))
	text, err := io.ReadAll(io.LimitReader(decoded, MaxSize+1))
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
	lua, err = litmus.Translate(file, text, possibleOutcomes)
	if len(lua) > MaxSize {
		return "", fmt.Errorf("%s: the Lua that this test stands for is past the size limit of 1 MiB; "+
			"use fewer instructions, or name fewer registers", file)
	}
	return lua, err
}

// litmusHeader matches an architecture and a name, which no Lua begins with.
var litmusHeader = regexp.MustCompile(`^\s*(?i:X86|X86_64|AArch64|ARM|PPC|RISCV|MIPS|LISA|BPF|C)[ \t]+\w`)

// isLitmus goes by a file's extension. Where that does not tell, as for
// standard input, it goes by the first line.
func isLitmus(file, text string) bool {
	switch strings.ToLower(filepath.Ext(file)) {
	case ".litmus":
		return true
	case ".lua":
		return false
	default:
		return litmusHeader.MatchString(text)
	}
}

// splitLines returns the lines of a text as Lua counts them.
func splitLines(text string) []string {
	return strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text), "\n")
}

// tidyLine returns a line of a script in the form in which messages quote it.
func tidyLine(line string) string {
	return strings.ReplaceAll(strings.TrimSpace(line), "\t", " ")
}
