package dashboard

import (
	"context"
	"fmt"
	"net/http"
	"slices"

	"github.com/contentionlab/contentionlab/internal/base/display"
	"github.com/contentionlab/contentionlab/internal/document"
	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/lab/report"
	"github.com/contentionlab/contentionlab/lab/runs"
)

const (
	testsPerPage = 500
	// mostExplained is the size of the largest suite whose page has its runs' timelines. They take about 10 kB a run.
	mostExplained = 20
)

func groupPath(id int64) string { return runPath(id) + "/group" }

// group shows all the runs that were submitted together with one: a suite, a sweep or the tests of a `lab test`.
func (p pages) group(w http.ResponseWriter, r *http.Request) error {
	q := newQuery(r)
	id := runID(q, r)
	firstTest := parameter(q, "tests", 1, parsePositive)
	if err := q.check(); err != nil {
		return err
	}
	ctx := r.Context()
	member, err := p.store.Get(ctx, id)
	if err != nil {
		return err
	}
	// A list of tests has none of their findings, which can be large.
	group, err := p.store.List(ctx, runs.Filter{Group: member.Group, Brief: member.Kind == runs.Test})
	if err != nil {
		return err
	}
	if len(group) < 2 {
		http.Redirect(w, r, runPath(id), http.StatusFound)
		return nil
	}
	slices.Reverse(group)

	view := runView{frame: frame{Title: fmt.Sprintf("Runs %d-%d", group[0].ID, group[len(group)-1].ID)}}
	view.Status, view.Links, err = p.groupProgress(ctx, group)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(group, isUnfinished) {
		view.Refresh = listRefresh
		view.Cancel = &document.Link{Text: "Cancel all", Address: groupPath(id) + "/cancel"}
	}
	if member.Kind == runs.Test {
		view.Report = testList(id, group, firstTest)
	} else {
		view.Report = scriptsReport(group, member.Script, view.Title)
		list := document.Link{Text: "List its " + display.Plural(len(group), "run"), Address: fmt.Sprint("/?group=", id)}
		view.Links = append(view.Links, list)
	}
	if len(group) == 2 && member.Turns != nil {
		view.Compare = linkToPartner(member, group)
	}
	writePage(w, http.StatusOK, "run", view)
	return nil
}

func isUnfinished(run runs.Run) bool { return !run.Status.Done() }

// scriptsReport shows a sweep, a comparison or a suite. The script is shown only if all the runs have one file.
func scriptsReport(group []runs.Run, script, title string) report.Document {
	group[0].Script = script
	if len(group[0].Swept) > 0 || group[0].Turns != nil {
		return report.ShowGroup(group)
	}
	top := report.Document{{Heading: title}}
	if len(group) > mostExplained {
		top = append(top, document.Note("What the model says of a run that passed is on that run's own page."))
		for _, run := range group {
			if run.Status == lab.Passed {
				dropModels(run.Sets)
			}
		}
	}
	return append(top, report.ShowGroup(group)...)
}

func dropModels(sets []lab.Set) {
	for i := range sets {
		sets[i].Model = nil
	}
}

// testList shows a window of a group of tests, by package.
func testList(id int64, tests []runs.Run, first int64) report.Document {
	total := int64(len(tests))
	first = min(first, total)
	packages := report.TestsByPackage(tests, int(first-1), testsPerPage)
	if total > testsPerPage {
		shown := window{first: first, count: min(testsPerPage, total-first+1), size: testsPerPage, total: total}
		packages = shown.withPager("Tests", func(first int64) string { return fmt.Sprint(groupPath(id), "?tests=", first) }, packages...)
	}
	return append(report.TestsHeading(tests), packages...)
}

// linkToGroup leads from a run to the others of its command. It is nil if there are none.
func (p pages) linkToGroup(ctx context.Context, run runs.Run) ([]document.Link, error) {
	count, err := p.store.Count(ctx, runs.Filter{Group: run.Group})
	if count < 2 {
		return nil, err
	}
	noun := "run"
	if run.Kind == runs.Test {
		noun = "test"
	}
	return []document.Link{{Text: "Its group of " + display.Plural(count, noun), Address: groupPath(run.ID)}}, nil
}

func (p pages) cancelGroup(w http.ResponseWriter, r *http.Request) error {
	group, err := cancelGroup(p.lab, r)
	if err != nil {
		return err
	}
	http.Redirect(w, r, groupPath(group[0].ID), http.StatusSeeOther)
	return nil
}
