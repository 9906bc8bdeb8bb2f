// Package page writes a report as HTML, with charts. The result loads nothing from anywhere else.
//
// A document's blocks first become views (view.go, table.go and chart.go), in which all is
// decided. The template, page.html, then only writes them out, and escapes their text.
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
	return template.Must(template.New("page").Funcs(template.FuncMap{"line": report.Escape}).Parse(source))
})

// Style returns the style sheet for what Fragment writes. It follows the reader's choice of light or dark.
func Style() template.CSS { return template.CSS(style) }

// A wholePage is what page.html is given.
type wholePage struct {
	Title string
	Style template.CSS
	Body  template.HTML
}

// Write writes a document as a whole page.
func Write(w io.Writer, d report.Document) error {
	body, err := Fragment(d, "")
	if err != nil {
		return err
	}
	return templates().Execute(w, wholePage{Title: title(d), Style: Style(), Body: body})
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

// Fragment returns a document as part of a page. Unless runPath is empty, the runs that
// it names are links, to runPath followed by their id. A group's link adds "/group" to that.
func Fragment(d report.Document, runPath string) (template.HTML, error) {
	views, err := newViewer(d, runPath).blocks(d)
	if err != nil {
		return "", err
	}
	var out strings.Builder
	err = templates().ExecuteTemplate(&out, "blocks", views)
	return template.HTML(out.String()), err
}
