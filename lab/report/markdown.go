package report

import (
	"io"
	"regexp"
	"strings"

	"github.com/jedib0t/go-pretty/v6/table"
	"github.com/jedib0t/go-pretty/v6/text"

	"github.com/contentionlab/contentionlab/internal/base/display"
	"github.com/contentionlab/contentionlab/internal/document"
)

// WriteMarkdown writes the document as GitHub-flavoured Markdown.
func (d Document) WriteMarkdown(w io.Writer) error {
	var parts []string
	for _, block := range document.Unfold(document.Text, d) {
		if part := markdownBlock(block); part != "" {
			parts = append(parts, part+"\n")
		}
	}
	_, err := io.WriteString(w, strings.Join(parts, "\n"))
	return err
}

func markdownBlock(block Block) string {
	switch {
	case block.Heading != "":
		return "## " + escapeMarkup(block.Heading)
	case strings.Contains(block.Text, "\n"): // Source lines and stacks keep their layout.
		return codeBlock(block.Text)
	case block.Text != "":
		return listMarker.ReplaceAllString(escapeMarkup(strings.TrimSpace(block.Text)), `$1\$2$3`)
	case block.Table != nil:
		return markdownTable(block.Table)
	case block.Plot != nil:
		return codeBlock(document.BarChart(block.Plot, 0))
	case block.Charts != nil:
		return codeBlock(newPrinter().ChartsAsText(block.Charts))
	case block.Listing != nil:
		return codeBlock(block.Listing.String())
	}
	return codeBlock(block.Code)
}

func markdownTable(source *Table) string {
	var header table.Row
	var configs []table.ColumnConfig
	for i, column := range source.Columns {
		header = append(header, escapeMarkup(column.Title))
		align := text.AlignLeft
		if column.Numeric {
			align = text.AlignRight
		}
		configs = append(configs, table.ColumnConfig{Number: i + 1, Align: align})
	}

	out := table.NewWriter()
	out.SetColumnConfigs(configs)
	out.AppendHeader(header)
	for _, cells := range source.Rows {
		row := make(table.Row, len(cells))
		for i, cell := range cells {
			row[i] = escapeMarkup(cell.Text)
		}
		out.AppendRow(row)
	}
	return out.RenderMarkdown()
}

// codeBlock uses a fence that is longer than any in the code, which could otherwise close it.
func codeBlock(code string) string {
	if code == "" {
		return ""
	}
	fence := "```"
	for _, run := range backticks.FindAllString(code, -1) {
		if len(run) >= len(fence) {
			fence = run + "`"
		}
	}
	return fence + "\n" + strings.TrimRight(display.EscapeLines(code), "\n") + "\n" + fence
}

var (
	backticks = regexp.MustCompile("`+")
	// markup leaves out "|", which go-pretty escapes itself, and an underscore
	// inside a word, as in a key, which Markdown takes for text.
	markup = regexp.MustCompile("[\\\\`*\\[\\]<>&#~$@]|\\b_+|_+\\b")
	// listMarker matches the start of a paragraph that would make it a list or a rule.
	listMarker = regexp.MustCompile(`^(\d*)([-+.)])(\s|-|$)`)
)

func escapeMarkup(s string) string {
	return markup.ReplaceAllStringFunc(display.Escape(s), func(marks string) string {
		return strings.Repeat(`\`+marks[:1], len(marks))
	})
}
