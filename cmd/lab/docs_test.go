package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/urfave/cli/v2"
)

var (
	fence      = regexp.MustCompile("(?ms)^```(lua|sh)( run)?\n(.*?)^```$")
	exitLine   = regexp.MustCompile(`\A-- exit: (\d+)`)
	nameLine   = regexp.MustCompile(`\A-- (\w+\.lua)`)
	invocation = regexp.MustCompile(`(?m)(?:^|[|(;&]|\$ ) *(?:lab|go run \./cmd/lab)((?: +(?:"[^"]*"|'[^']*'|[^\s|&;<>#)])+)*)`)
	shellWord  = regexp.MustCompile(`(?:"[^"]*"|'[^']*'|\S)+`)
	variable   = regexp.MustCompile(`\$\w+|\$\(.*|\b(ID|N)\b`)
)

// TestDocs checks each page's examples, in order and in one folder.
//
// A lua block is a script that must pass, or begin "-- exit: N". One that
// begins "-- NAME.lua" is only loaded, and saved for the commands after it. In
// a sh block every lab command must have valid flags; a "sh run" block is executed.
func TestDocs(t *testing.T) {
	for _, page := range append(must(filepath.Glob("../../docs/*.md")), must(filepath.Glob("../../README.md"))...) {
		t.Run(filepath.Base(page), func(t *testing.T) {
			s := newSite(t)
			for _, block := range fence.FindAllStringSubmatch(string(must(os.ReadFile(page))), -1) {
				switch language, run, text := block[1], block[2] != "", block[3]; {
				case language == "lua":
					s.tryScript(text)
				case run:
					s.command("sh", "-ec", text).start().exits(exitOK)
				default:
					checkUsage(t, text)
				}
			}
		})
	}
}

func (s *site) tryScript(text string) {
	if name := nameLine.FindStringSubmatch(text); name != nil {
		s.write(name[1], text)
		s.lab("check", name[1]).exits(exitOK)
		return
	}
	want := exitOK
	if line := exitLine.FindStringSubmatch(text); line != nil {
		want = exit(must(strconv.Atoi(line[1])))
	}
	s.Logf("running:\n%s", text)
	s.write("example.lua", text)
	s.lab("run", "example.lua", "--db", "examples.db").exits(want)
}

func checkUsage(t *testing.T, block string) {
	for _, line := range invocation.FindAllStringSubmatch(strings.ReplaceAll(block, "\\\n", ""), -1) {
		var args []string
		for _, word := range shellWord.FindAllString(line[1], -1) {
			args = append(args, variable.ReplaceAllString(strings.Trim(word, `"'`), "1"))
		}
		app := newApp()
		app.Writer = &strings.Builder{}
		for _, command := range app.Commands {
			command.Action = func(*cli.Context) error { return nil }
		}
		if err := runApp(t.Context(), app, args); err != nil {
			t.Errorf("lab%s: %v", line[1], err)
		}
	}
}
