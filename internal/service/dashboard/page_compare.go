package dashboard

import (
	"context"
	"fmt"
	"net/http"
	"slices"

	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/lab/report"
	"github.com/contentionlab/contentionlab/lab/runs"
	"github.com/contentionlab/contentionlab/lab/scaling"
)

// recentRuns is among how many of the newest runs the form finds those that it suggests.
const recentRuns = 50

type compareView struct {
	frame
	A, B    int64 // 0 until they are chosen
	Recent  []runs.Run
	Problem string // why they cannot be compared
	Report  report.Document
}

func compareAddress(a, b int64) string { return fmt.Sprintf("/compare?a=%d&b=%d", a, b) }

// compare takes the runs from its own form, or from the check boxes of a list. With neither, it takes the two newest.
func (p pages) compare(w http.ResponseWriter, r *http.Request) error {
	q := newQuery(r)
	view := compareView{frame: frame{Title: "Compare"}, A: parameter(q, "a", 0, parsePositive), B: parameter(q, "b", 0, parsePositive)}
	picked := repeatedParameter(q, "run", parsePositive)
	if err := q.check(); err != nil {
		return err
	}
	recent, err := p.store.List(r.Context(), runs.Filter{Limit: recentRuns, Brief: true})
	if err != nil {
		return err
	}
	view.Recent = slices.DeleteFunc(recent, func(run runs.Run) bool { return scaling.Comparable(run) != nil })

	switch {
	case len(picked) > 2:
		err = statusErrorf(http.StatusBadRequest, "%d runs are ticked, and a comparison takes two", len(picked))
	case len(picked) == 2:
		http.Redirect(w, r, compareAddress(slices.Min(picked), slices.Max(picked)), http.StatusFound)
		return nil
	case len(picked) == 1:
		view.A = picked[0]
	case view.A == 0 && view.B == 0 && len(view.Recent) >= 2:
		view.A = view.Recent[1].ID
		view.B = view.Recent[0].ID
	}
	if err == nil && view.A != 0 && view.B != 0 {
		err = p.addComparison(r.Context(), &view)
	}
	// The form stays, so that a mistaken id can be put right.
	status := http.StatusOK
	if err != nil {
		status = statusOf(err)
		view.Problem = sentence(err)
	}
	writePage(w, status, "compare", view)
	return nil
}

// addComparison gives a view the report of `lab compare`, followed by charts of both runs.
func (p pages) addComparison(ctx context.Context, view *compareView) error {
	a, err := p.store.Get(ctx, view.A)
	if err != nil {
		return err
	}
	b, err := p.store.Get(ctx, view.B)
	if err != nil {
		return err
	}
	if err := scaling.Comparable(a, b); err != nil {
		return statusError{http.StatusBadRequest, err}
	}
	if !a.Status.Done() || !b.Status.Done() {
		view.Refresh = runRefresh
		view.Address = compareAddress(a.ID, b.ID) // The newest two may be others by then.
	}
	view.Report = report.Comparison(scaling.Compare(a, b))
	// The two often have one name, and the charts' legends must tell them apart.
	a.Name = "A: " + a.Name
	b.Name = "B: " + b.Name
	view.Report = append(view.Report, report.Block{Plot: []lab.Result{a.Result, b.Result}})
	return nil
}
