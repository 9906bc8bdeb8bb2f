package dashboard

import (
	"bytes"
	"cmp"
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

// shownLog is how many of its last lines a run's page shows.
const shownLog = 200

var templates = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("").Funcs(template.FuncMap{
		"style": page.Style, "line": report.Escape, "statuses": runs.Statuses,
		"report": func(d report.Document) (template.HTML, error) { return page.Fragment(d, "/runs/") },
	}).ParseFS(assets, "assets/*.html", "assets/*.css"))
})

// A view is what the templates show. Each page uses some of it.
type view struct {
	Title   string
	Message string
	Report  report.Document
	Refresh int // in milliseconds; 0 for a page that cannot change

	Filter runs.Filter
	Older  int64 // where the next page of history starts
	Run    runs.Run
	A, B   int64 // runs to compare
}

func render(w http.ResponseWriter, status int, name string, v view) {
	var out bytes.Buffer
	if err := templates().ExecuteTemplate(&out, name, v); err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(status)
	_, _ = out.WriteTo(w) // fails only if the client has gone
}

type dashboard struct{ lab Lab }

func (d dashboard) register(routes *http.ServeMux) {
	routes.Handle("GET /{$}", handler(d.history))
	routes.Handle("GET /runs/{id}", handler(d.run))
	routes.Handle("POST /runs/{id}/cancel", bounded(maxChanges, "cancellations", d.cancel))
	routes.Handle("GET /compare", handler(d.compare))
	routes.HandleFunc("GET /live.js", func(w http.ResponseWriter, r *http.Request) {
		http.ServeFileFS(w, r, assets, "assets/live.js")
	})
}

func (d dashboard) history(w http.ResponseWriter, r *http.Request) error {
	filter, err := newForm(r).filter(50)
	if err != nil {
		return err
	}
	more := filter
	more.Brief = true
	more.Limit++ // to learn whether there is an older page
	rs, err := d.lab.List(r.Context(), more)
	if err != nil {
		return err
	}
	v := view{Title: "History", Filter: filter, Refresh: 1000}
	if len(rs) > filter.Limit {
		rs = rs[:filter.Limit]
		v.Older = rs[len(rs)-1].ID
	}
	if len(rs) > 0 {
		v.Report = report.History(rs)
	}
	if len(rs) > 1 {
		v.A, v.B = rs[1].ID, rs[0].ID
	}
	render(w, http.StatusOK, "history", v)
	return nil
}

func (d dashboard) run(w http.ResponseWriter, r *http.Request) error {
	run, err := namedRun(r, withLog(d.lab))
	if err != nil {
		return err
	}
	earlier, err := d.lab.List(r.Context(), runs.Filter{Name: run.Name, Status: lab.Passed, Before: run.ID, Limit: 1, Brief: true})
	if err != nil {
		return err
	}
	if skipped := len(run.Log) - shownLog; skipped > 0 {
		gap := fmt.Sprintf("(%s earlier lines: see lab show %d)", report.Count(int64(skipped)), run.ID)
		run.Log = append([]string{gap}, run.Log[skipped:]...)
	}
	v := view{Title: fmt.Sprintf("%s: %s", run.Name, run.Status), Run: run, Report: report.ShowWithTimelines(run)}
	if !run.Status.Done() {
		v.Refresh = 500
	} else if len(earlier) > 0 {
		v.A, v.B = earlier[0].ID, run.ID
	}
	render(w, http.StatusOK, "run", v)
	return nil
}

func (d dashboard) cancel(w http.ResponseWriter, r *http.Request) error {
	run, err := namedRun(r, d.lab.Cancel)
	if err == nil {
		http.Redirect(w, r, fmt.Sprint("/runs/", run.ID), http.StatusSeeOther)
	}
	return err
}

func (d dashboard) compare(w http.ResponseWriter, r *http.Request) error {
	f := newForm(r)
	v := view{Title: "Compare", A: read(f, "a", 0, positive), B: read(f, "b", 0, positive)}
	if err := f.done(); err != nil {
		return err
	}
	if v.A != 0 && v.B != 0 {
		a, errA := d.lab.Get(r.Context(), v.A)
		b, errB := d.lab.Get(r.Context(), v.B)
		if err := cmp.Or(errA, errB); err != nil {
			return err
		}
		v.Report = report.Comparison(scaling.Compare(a, b))
		a.Name, b.Name = "A: "+a.Name, "B: "+b.Name
		v.Report = append(v.Report, report.Block{Plot: []lab.Result{a.Result, b.Result}})
	}
	render(w, http.StatusOK, "compare", v)
	return nil
}
