package main

import (
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/urfave/cli/v2"
)

// TestDocs checks each page's examples, in order and in one folder.
//
//   - A lua block is a script that must pass, or begin "-- exit: N".
//   - A lua block that begins "-- NAME.lua" is only loaded, and saved for the commands after it.
//   - A go block that begins "// NAME.go" is saved.
//   - A diff block is applied to the saved file that has the lines which it removes.
//   - A "sh run" block is executed, and must succeed. A "sh fails" block must exit with 1.
//   - A "text output" block is an excerpt of what the last executed block printed.
//   - In any other sh block, every lab command must have valid flags.
func TestDocs(t *testing.T) {
	if testing.Short() {
		t.Skip("the examples run at their full length")
	}
	pages := append(must(filepath.Glob("../../docs/*.md")), "../../README.md")
	for _, page := range pages {
		t.Run(filepath.Base(page), func(t *testing.T) {
			ws := newWorkspace(t)
			var output string
			for _, block := range codeBlocks(page) {
				switch block.kind {
				case "lua":
					ws.tryScript(block.text)
				case "go":
					ws.saveGoFile(block.text)
				case "diff":
					ws.applyDiff(block.text)
				case "sh run":
					output = ws.shell(block.text, exitOK)
				case "sh fails":
					output = ws.shell(block.text, exitFailed)
				case "text output":
					checkExcerpt(t, block.text, output)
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

var fencedBlock = regexp.MustCompile("(?ms)^```(lua|go|diff|sh|sh run|sh fails|text output)\n(.*?)^```$")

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
	goComment   = regexp.MustCompile(`\A// (\w+\.go)`)
)

func (ws *workspace) saveGoFile(text string) {
	if match := goComment.FindStringSubmatch(text); match != nil {
		ws.write(match[1], text)
	}
}

func (ws *workspace) applyDiff(diff string) {
	var removed, added strings.Builder
	for line := range strings.Lines(diff) {
		if line[0] != '+' {
			removed.WriteString(line[1:])
		}
		if line[0] != '-' {
			added.WriteString(line[1:])
		}
	}
	for _, file := range must(filepath.Glob(filepath.Join(ws.folder, "[a-z]*.*"))) {
		text := string(must(os.ReadFile(file)))
		if strings.Count(text, removed.String()) == 1 {
			ws.write(filepath.Base(file), strings.Replace(text, removed.String(), added.String(), 1))
			return
		}
	}
	ws.Fatalf("no file has these lines exactly once:\n%s", &removed)
}

// shell executes commands, and returns their standard output.
func (ws *workspace) shell(commands string, want exit) string {
	return ws.command("sh", "-ec", commands).start().exits(want).stdout.String()
}

// varying matches what differs from run to run: counts, times, percentages, and the
// padding and rules of the tables that hold them. Line numbers and values do not differ.
var varying = regexp.MustCompile(`[\d,.]+(?: (?:schedules?|cycles?|CPUs?|[nµm]?s)\b|%)|\d+(?:,\d{3})+|[\s─]`)

// checkExcerpt checks that the excerpt's lines are in the output, in order. "..." marks a gap.
func checkExcerpt(t *testing.T, excerpt, output string) {
	var rest []string
	for line := range strings.Lines(output) {
		rest = append(rest, varying.ReplaceAllString(line, ""))
	}
	for line := range strings.Lines(excerpt) {
		wanted := varying.ReplaceAllString(line, "")
		if wanted == "" || wanted == "..." {
			continue
		}
		found := slices.Index(rest, wanted)
		if found < 0 {
			t.Fatalf("the page shows %q, but the output is:\n%s", line, output)
		}
		rest = rest[found+1:]
	}
}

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
