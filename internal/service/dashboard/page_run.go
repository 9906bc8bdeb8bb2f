package dashboard

import (
	"context"
	"fmt"
	"net/http"
	"slices"

	"github.com/contentionlab/contentionlab/internal/document"
	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/lab/report"
	"github.com/contentionlab/contentionlab/lab/runs"
	"github.com/contentionlab/contentionlab/lab/scaling"
)

// A runView is the page of a run or a group. A line above the report says how far it has got.
type runView struct {
	frame
	Status          string
	Links           []document.Link // they follow the status
	Cancel, Compare *document.Link
	Report          report.Document
}

func runPath(id int64) string { return fmt.Sprint(runsPath, id) }

func (p pages) run(w http.ResponseWriter, r *http.Request) error {
	q := newQuery(r)
	id := runID(q, r)
	output := outputWindows{records: parameter(q, "records", 0, parsePositive), log: parameter(q, "log", 0, parsePositive)}
	if err := q.check(); err != nil {
		return err
	}
	ctx := r.Context()
	run, err := getRun(ctx, p.store, id)
	if err != nil {
		return err
	}
	output.fillIn(run)
	records, err := output.recordBlocks(ctx, p.store, run)
	if err != nil {
		return err
	}
	log := output.logBlocks(run)
	if log != nil {
		run.Log = nil // or the report would have all of it
	}

	view := runView{
		frame:  frame{Title: fmt.Sprintf("%s: %s", run.Title(), run.Status)},
		Report: slices.Concat(report.Runs(run), records, report.Details(run), log),
	}
	view.Status, view.Links, err = p.progress(ctx, run)
	if err != nil {
		return err
	}
	toGroup, err := p.linkToGroup(ctx, run)
	if err != nil {
		return err
	}
	view.Links = append(view.Links, toGroup...)
	if run.Status.Done() {
		view.Compare, err = p.linkToCompare(ctx, run)
		if err != nil {
			return err
		}
	} else {
		view.Refresh = runRefresh
		view.Address = output.address(run.ID)
		view.Cancel = &document.Link{Text: "Cancel", Address: runPath(run.ID) + "/cancel"}
	}
	writePage(w, http.StatusOK, "run", view)
	return nil
}

// mostNamesakes is how many earlier runs of a name are searched for one of the same workload.
const mostNamesakes = 100

// linkToCompare offers to compare a run with the one that it took turns with, or else
// with the last one of its workload that passed. It is nil if there is none.
func (p pages) linkToCompare(ctx context.Context, run runs.Run) (*document.Link, error) {
	if run.Turns != nil {
		group, err := p.store.List(ctx, runs.Filter{Group: run.Group, Brief: true})
		return linkToPartner(run, group), err
	}
	namesakes, err := p.store.List(ctx, runs.Filter{Name: run.Name, Status: lab.Passed, Before: run.ID, Limit: mostNamesakes, Brief: true})
	for _, earlier := range namesakes {
		// Different suites often use the same names, such as "plain".
		sameWorkload := earlier.Title() == run.Title() && (!run.InSuite || earlier.File == run.File)
		if sameWorkload && scaling.Comparable(earlier, run) == nil {
			return &document.Link{Text: fmt.Sprint("Compare with run ", earlier.ID), Address: compareAddress(earlier.ID, run.ID)}, nil
		}
	}
	return nil, err
}

// linkToPartner leads to the comparison that a run was made for. It is nil if its group lacks the other side.
func linkToPartner(run runs.Run, group []runs.Run) *document.Link {
	idOf := map[string]int64{}
	for _, other := range group {
		if other.Turns != nil && other.Turns.Match == run.Turns.Match {
			idOf[other.Turns.Side] = other.ID
		}
	}
	if idOf["A"] == 0 || idOf["B"] == 0 {
		return nil
	}
	return &document.Link{Text: "Open the comparison", Address: compareAddress(idOf["A"], idOf["B"])}
}

func (p pages) cancel(w http.ResponseWriter, r *http.Request) error {
	run, err := cancelRun(p.lab, r)
	if err != nil {
		return err
	}
	http.Redirect(w, r, runPath(run.ID), http.StatusSeeOther)
	return nil
}
