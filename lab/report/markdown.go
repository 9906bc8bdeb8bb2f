package report

import (
	"io"
	"regexp"
	"strings"

	"github.com/jedib0t/go-pretty/v6/table"
)

// WriteMarkdown writes the document as GitHub-flavoured Markdown.
func (d Document) WriteMarkdown(w io.Writer) error {
	var parts []string
	for _, b := range d {
		if part := markdownBlock(b); part != "" {
			parts = append(parts, part+"\n")
		}
	}
	_, err := io.WriteString(w, strings.Join(parts, "\n"))
	return err
}

func markdownBlock(b Block) string {
	switch {
	case b.Heading != "":
		return "## " + markdownText(b.Heading)
	case strings.Contains(b.Text, "\n"): // source lines and stacks
		return fenced(EscapeLines(b.Text))
	case b.Text != "":
		return listMarker.ReplaceAllString(markdownText(strings.TrimSpace(b.Text)), `$1\$2$3`)
	case b.Table != nil:
		return markdownTable(b.Table)
	case b.Plot != nil:
		return fenced(bars(b.Plot, 0))
	}
	return fenced(EscapeLines(b.Code))
}

func markdownTable(source *Table) string {
	out := layOut(source, nil, func(c Cell) string { return markdownText(c.Text) })
	header := make(table.Row, len(source.Columns))
	for i, column := range source.Columns {
		header[i] = markdownText(strings.TrimPrefix(column.Group+": "+column.Title, ": "))
	}
	out.AppendHeader(header)
	return out.RenderMarkdown()
}

// fenced uses a fence longer than any in the code, which could otherwise close it.
func fenced(code string) string {
	if code == "" {
		return ""
	}
	longest, run := 2, 0
	for _, r := range code {
		if run++; r != '`' {
			run = 0
		}
		longest = max(longest, run)
	}
	fence := strings.Repeat("`", longest+1)
	return fence + "\n" + strings.TrimRight(code, "\n") + "\n" + fence
}

var (
	// The table library escapes "|" itself. An underscore inside a word, as in a key, is no markup.
	markup     = regexp.MustCompile("[\\\\`*\\[\\]<>&#~$@]|\\b_+|_+\\b")
	listMarker = regexp.MustCompile(`^(\d*)([-+.)])(\s|-|$)`)
)

func markdownText(s string) string {
	return markup.ReplaceAllStringFunc(Escape(s), func(marks string) string {
		return strings.Repeat(`\`+marks[:1], len(marks))
	})
}
