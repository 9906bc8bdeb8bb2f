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

// Parsing on first use spares every other command the cost.
var templates = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("page").Funcs(template.FuncMap{
		"line": report.Escape, "lines": report.EscapeLines, "charts": charts, "groups": groups,
		"multiline": func(s string) bool { return strings.Contains(s, "\n") },
	}).Parse(source))
})

// Style returns the style sheet for what Fragment writes. It follows the reader's choice of light or dark.
func Style() template.CSS { return template.CSS(style) }

// Write writes a document as a whole page.
func Write(w io.Writer, d report.Document) error {
	title := "lab"
	for _, b := range d {
		if b.Heading != "" {
			title = b.Heading
			break
		}
	}
	return templates().Execute(w, struct {
		Title string
		Style template.CSS
		Body  body
	}{title, Style(), body{Blocks: d}})
}

// Fragment returns a document as part of a page. The runs that it names are
// links, to runPath followed by their id.
func Fragment(d report.Document, runPath string) (template.HTML, error) {
	var out strings.Builder
	err := templates().ExecuteTemplate(&out, "body", body{d, runPath})
	return template.HTML(out.String()), err
}

type body struct {
	Blocks  report.Document
	RunPath string
}

type group struct {
	Title string
	Span  int
}

func groups(t *report.Table) []group {
	var list []group
	for i, column := range t.Columns {
		if t.StartsGroup(i) {
			list = append(list, group{Title: column.Group})
		}
		list[len(list)-1].Span++
	}
	return list
}
