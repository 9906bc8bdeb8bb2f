package main

import (
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/urfave/cli/v2"
)

// TestDocs checks each page's examples, in order and in one folder.
//
//   - A lua block is a script that must pass, or begin "-- exit: N".
//   - A lua block that begins "-- NAME.lua" is only loaded, and saved for the commands after it.
//   - A "sh run" block is executed, and must succeed.
//   - In any other sh block, every lab command must have valid flags.
func TestDocs(t *testing.T) {
	pages := append(must(filepath.Glob("../../docs/*.md")), "../../README.md")
	for _, page := range pages {
		t.Run(filepath.Base(page), func(t *testing.T) {
			ws := newWorkspace(t)
			for _, block := range codeBlocks(page) {
				switch block.kind {
				case "lua":
					ws.tryScript(block.text)
				case "sh run":
					ws.command("sh", "-ec", block.text).start().exits(exitOK)
				case "sh":
					checkUsage(t, block.text)
				}
			}
		})
	}
}

// A codeBlock is a fenced block of a Markdown page.
type codeBlock struct {
	kind string // what follows the opening fence
	text string
}

var fencedBlock = regexp.MustCompile("(?ms)^```(lua|sh|sh run)\n(.*?)^```$")

func codeBlocks(page string) []codeBlock {
	var blocks []codeBlock
	for _, match := range fencedBlock.FindAllStringSubmatch(string(must(os.ReadFile(page))), -1) {
		blocks = append(blocks, codeBlock{kind: match[1], text: match[2]})
	}
	return blocks
}

var (
	exitComment = regexp.MustCompile(`\A-- exit: (\d+)`)
	nameComment = regexp.MustCompile(`\A-- (\w+\.lua)`)
)

func (ws *workspace) tryScript(text string) {
	if match := nameComment.FindStringSubmatch(text); match != nil {
		file := match[1]
		ws.write(file, text)
		ws.lab("check", file).exits(exitOK)
		return
	}
	want := exitOK
	if match := exitComment.FindStringSubmatch(text); match != nil {
		want = exit(must(strconv.Atoi(match[1])))
	}
	ws.Logf("running:\n%s", text)
	ws.write("example.lua", text)
	// A store of its own leaves the ids of the page's shell examples starting from 1.
	ws.lab("run", "example.lua", "--db", "examples.db").exits(want)
}

const (
	commandStart = `(?:^|[|(;&]|\$ ) *` // a line's start, an operator or a prompt
	labProgram   = `(?:lab|go run \./cmd/lab)`
	quoted       = `"[^"]*"|'[^']*'`
	arguments    = `(?: +(?:` + quoted + `|[^\s|&;<>#)])+)*` // up to an operator or a comment
)

var (
	labCommand = regexp.MustCompile(`(?m)` + commandStart + labProgram + `(` + arguments + `)`)
	shellWord  = regexp.MustCompile(`(?:` + quoted + `|\S)+`)
	// placeholder matches what stands for a number: $id, $(command), ID or N.
	placeholder = regexp.MustCompile(`\$\w+|\$\(.*|\b(ID|N)\b`)
)

// checkUsage has the app parse each lab command of a block, without carrying it out.
func checkUsage(t *testing.T, block string) {
	joinedLines := strings.ReplaceAll(block, "\\\n", "")
	for _, match := range labCommand.FindAllStringSubmatch(joinedLines, -1) {
		var args []string
		for _, word := range shellWord.FindAllString(match[1], -1) {
			args = append(args, placeholder.ReplaceAllString(strings.Trim(word, `"'`), "1"))
		}
		app := newApp()
		app.Writer = io.Discard
		for _, command := range app.Commands {
			command.Action = func(*cli.Context) error { return nil }
		}
		if err := runApp(t.Context(), app, args); err != nil {
			t.Errorf("lab%s: %v", match[1], err)
		}
	}
}
