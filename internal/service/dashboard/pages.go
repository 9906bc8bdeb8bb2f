package dashboard

import (
	"bytes"
	"embed"
	"fmt"
	"html/template"
	"net/http"
	"sync"

	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/lab/report"
	"github.com/contentionlab/contentionlab/lab/report/page"
	"github.com/contentionlab/contentionlab/lab/runs"
	"github.com/contentionlab/contentionlab/lab/scaling"
)

//go:embed assets
var assets embed.FS

const (
	runsPerPage   = 50
	shownLogLines = 200 // the last ones; a long log would make each refresh slow

	// How often assets/live.js fetches a page again, in milliseconds.
	historyRefresh = 1000
	runRefresh     = 500
)

// templates are parsed at first use, so that other commands do not pay for them.
var templates = sync.OnceValue(func() *template.Template {
	funcs := template.FuncMap{
		"style":    page.Style,
		"line":     report.Escape,
		"statuses": runs.Statuses,
		"report":   func(document report.Document) (template.HTML, error) { return page.Fragment(document, "/runs/") },
	}
	return template.Must(template.New("").Funcs(funcs).ParseFS(assets, "assets/*.html", "assets/*.css"))
})

// A view is what the templates in assets/pages.html show. Each page uses some of it.
type view struct {
	Title   string
	Message string // of an error
	Report  report.Document
	Refresh int // in milliseconds; 0 for a page that cannot change

	Filter runs.Filter
	Older  int64 // the next page of history has the runs before this one; 0 if there are none
	Run    runs.Run
	A, B   int64 // the runs that the page compares, or offers to
}

// writePage fills a buffer first, so that a template's error is not sent as half a page.
func writePage(w http.ResponseWriter, status int, name string, content view) {
	var html bytes.Buffer
	if err := templates().ExecuteTemplate(&html, name, content); err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(status)
	_, _ = html.WriteTo(w) // it fails only if the client has gone
}

// pages answers a browser.
type pages struct{ lab Lab }

func (p pages) register(routes *http.ServeMux) {
	routes.Handle("GET /{$}", handler(p.history))
	routes.Handle("GET /runs/{id}", handler(p.run))
	routes.Handle("POST /runs/{id}/cancel", limitConcurrent(maxChanges, "cancellations", p.cancel))
	routes.Handle("GET /compare", handler(p.compare))
	routes.HandleFunc("GET /live.js", func(w http.ResponseWriter, r *http.Request) {
		http.ServeFileFS(w, r, assets, "assets/live.js")
	})
}

func (p pages) history(w http.ResponseWriter, r *http.Request) error {
	filter, err := readFilter(r, runsPerPage)
	if err != nil {
		return err
	}
	// One run more than the page holds shows whether there is an older page.
	oneMore := filter
	oneMore.Limit++
	oneMore.Brief = true
	found, err := p.lab.List(r.Context(), oneMore)
	if err != nil {
		return err
	}
	content := view{Title: "History", Filter: filter, Refresh: historyRefresh}
	if len(found) > filter.Limit {
		found = found[:filter.Limit]
		content.Older = found[len(found)-1].ID
	}
	if len(found) > 0 {
		content.Report = report.History(found)
	}
	if len(found) > 1 && scaling.Comparable(found[:2]...) == nil { // the header's link compares the two newest
		content.A = found[1].ID
		content.B = found[0].ID
	}
	writePage(w, http.StatusOK, "history", content)
	return nil
}

func (p pages) run(w http.ResponseWriter, r *http.Request) error {
	run, err := getRun(p.lab, r)
	if err != nil {
		return err
	}
	lastPassed, err := p.lab.List(r.Context(), runs.Filter{Name: run.Name, Status: lab.Passed, Before: run.ID, Limit: 1, Brief: true})
	if err != nil {
		return err
	}
	run.Log = logTail(run)
	content := view{Title: fmt.Sprintf("%s: %s", run.Name, run.Status), Run: run, Report: report.Show(run)}
	if !run.Status.Done() {
		content.Refresh = runRefresh
	} else if len(lastPassed) > 0 && scaling.Comparable(lastPassed[0], run) == nil {
		content.A = lastPassed[0].ID
		content.B = run.ID
	}
	writePage(w, http.StatusOK, "run", content)
	return nil
}

// logTail returns the end of a run's log, after a line that says how much is left out.
func logTail(run runs.Run) []string {
	skipped := len(run.Log) - shownLogLines
	if skipped <= 0 {
		return run.Log
	}
	notice := fmt.Sprintf("(%s earlier lines: see lab show %d)", report.Count(int64(skipped)), run.ID)
	return append([]string{notice}, run.Log[skipped:]...)
}

func (p pages) cancel(w http.ResponseWriter, r *http.Request) error {
	run, err := cancelRun(p.lab, r)
	if err != nil {
		return err
	}
	http.Redirect(w, r, fmt.Sprint("/runs/", run.ID), http.StatusSeeOther)
	return nil
}

func (p pages) compare(w http.ResponseWriter, r *http.Request) error {
	q := newQuery(r)
	content := view{Title: "Compare", A: parameter(q, "a", 0, parsePositive), B: parameter(q, "b", 0, parsePositive)}
	if err := q.check(); err != nil {
		return err
	}
	if content.A != 0 && content.B != 0 { // until then, the page is only the form
		a, err := p.lab.Get(r.Context(), content.A)
		if err != nil {
			return err
		}
		b, err := p.lab.Get(r.Context(), content.B)
		if err != nil {
			return err
		}
		if err := scaling.Comparable(a, b); err != nil {
			return statusError{http.StatusBadRequest, err}
		}
		content.Report = comparison(a, b)
	}
	writePage(w, http.StatusOK, "compare", content)
	return nil
}

// comparison is the report of `lab compare`, followed by charts of both runs.
func comparison(a, b runs.Run) report.Document {
	document := report.Comparison(scaling.Compare(a, b))
	// The two often have one name, and the charts' legends must tell them apart.
	a.Name = "A: " + a.Name
	b.Name = "B: " + b.Name
	return append(document, report.Block{Plot: []lab.Result{a.Result, b.Result}})
}
