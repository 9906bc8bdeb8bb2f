// Package page writes a report as HTML, with charts. The result loads nothing from anywhere else.
package page

import (
	_ "embed" // for the template and the style sheet
	"html/template"
	"io"
	"strings"
	"sync"

	"github.com/contentionlab/contentionlab/lab/report"
)

var (
	//go:embed page.html
	source string
	//go:embed style.css
	style string
)

// templates are parsed on first use, which spares every other command the cost.
var templates = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("page").Funcs(template.FuncMap{
		"line":      report.Escape,
		"lines":     report.EscapeLines,
		"charts":    charts,
		"groups":    columnGroups,
		"multiline": func(s string) bool { return strings.Contains(s, "\n") },
	}).Parse(source))
})

// Style returns the style sheet for what Fragment writes. It follows the reader's choice of light or dark.
func Style() template.CSS { return template.CSS(style) }

// Write writes a document as a whole page.
func Write(w io.Writer, d report.Document) error {
	return templates().Execute(w, wholePage{Title: title(d), Style: Style(), Body: body{Blocks: d}})
}

// title is the document's first heading.
func title(d report.Document) string {
	for _, block := range d {
		if block.Heading != "" {
			return block.Heading
		}
	}
	return "lab"
}

// Fragment returns a document as part of a page. The runs that it names are
// links, to runPath followed by their id.
func Fragment(d report.Document, runPath string) (template.HTML, error) {
	var out strings.Builder
	err := templates().ExecuteTemplate(&out, "body", body{Blocks: d, RunPath: runPath})
	return template.HTML(out.String()), err
}

// A wholePage is what page.html is given.
type wholePage struct {
	Title string
	Style template.CSS
	Body  body
}

// A body is what its "body" template is given.
type body struct {
	Blocks  report.Document
	RunPath string // empty for a page without links
}

// A columnGroup is a title above some neighbouring columns.
type columnGroup struct {
	Title string
	Span  int
}

func columnGroups(t *report.Table) []columnGroup {
	var list []columnGroup
	for i, column := range t.Columns {
		if t.StartsGroup(i) {
			list = append(list, columnGroup{Title: column.Group})
		}
		list[len(list)-1].Span++
	}
	return list
}
