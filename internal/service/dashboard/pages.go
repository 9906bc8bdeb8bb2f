package dashboard

// This file has what all pages share. Each page has a file of its own, and a template in assets/pages.html.

import (
	"bytes"
	"embed"
	"html/template"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/contentionlab/contentionlab/lab/report"
	"github.com/contentionlab/contentionlab/lab/report/page"
	"github.com/contentionlab/contentionlab/lab/runs"
	"github.com/contentionlab/contentionlab/store"
)

//go:embed assets
var assets embed.FS

// How often assets/live.js fetches a page again, in milliseconds.
const (
	listRefresh = 1000
	runRefresh  = 500
)

// runsPath, followed by a run's id, is the path of its page.
const runsPath = "/runs/"

// templates are parsed at first use, so that other commands do not pay for them.
var templates = sync.OnceValue(func() *template.Template {
	funcs := template.FuncMap{
		"style":    page.Style,
		"line":     report.Escape,
		"statuses": runs.Statuses,
		"report":   func(document report.Document) (template.HTML, error) { return page.Fragment(document, runsPath) },
	}
	return template.Must(template.New("").Funcs(funcs).ParseFS(assets, "assets/*.html", "assets/*.css"))
})

// A frame is the part of a view that every page has.
type frame struct {
	Title   string
	Refresh int    // in milliseconds; 0 for a page that cannot change
	Address string // from which it is refreshed, if that is not its own
	Locked  bool   // the browser lacks the token, and so cannot load a script
}

// writePage fills a buffer first, so that a template's error is not sent as half a page.
func writePage[View any](w http.ResponseWriter, status int, name string, view View) {
	var html bytes.Buffer
	if err := templates().ExecuteTemplate(&html, name, view); err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(status)
	_, _ = html.WriteTo(w) // it fails only if the client has gone
}

type errorView struct {
	frame
	Message string
}

func writeErrorPage(w http.ResponseWriter, status int, err error) {
	top := frame{Title: http.StatusText(status), Locked: status == http.StatusUnauthorized}
	writePage(w, status, "error", errorView{frame: top, Message: sentence(err)})
}

// sentence gives an error's text a capital and a full stop.
func sentence(err error) string {
	first, size := utf8.DecodeRuneInString(err.Error())
	text := string(unicode.ToUpper(first)) + err.Error()[size:]
	if strings.HasSuffix(text, "?") {
		return text
	}
	return text + "."
}

// pages answers a browser.
type pages struct {
	lab   Lab
	store *store.Store
}

func (p pages) register(routes *http.ServeMux) {
	routes.Handle("GET /{$}", handler(p.history))
	routes.Handle("GET /runs/{id}", handler(p.run))
	routes.Handle("POST /runs/{id}/cancel", limitConcurrent(maxChanges, "cancellations", p.cancel))
	routes.Handle("GET /runs/{id}/group", handler(p.group))
	routes.Handle("POST /runs/{id}/group/cancel", limitConcurrent(maxChanges, "cancellations", p.cancelGroup))
	routes.Handle("GET /compare", handler(p.compare))
	for _, path := range []string{"/runs", "/runs/{$}", "/history"} {
		routes.HandleFunc("GET "+path, func(w http.ResponseWriter, r *http.Request) {
			http.Redirect(w, r, address("/", r.URL.Query()), http.StatusFound)
		})
	}
	for _, script := range []string{"/live.js", "/update.js"} {
		routes.HandleFunc("GET "+script, func(w http.ResponseWriter, r *http.Request) {
			http.ServeFileFS(w, r, assets, "assets"+script)
		})
	}
	routes.Handle("/", handler(unknownPage))
}

func unknownPage(_ http.ResponseWriter, r *http.Request) error {
	return statusErrorf(http.StatusNotFound, "there is no page at %s; History lists all runs", r.URL.Path)
}

// address joins a path and a query, which may be empty.
func address(path string, query url.Values) string {
	return (&url.URL{Path: path, RawQuery: query.Encode()}).String()
}
