package dashboard

import (
	"context"
	"net/http"
	"net/url"
	"strconv"

	"github.com/contentionlab/contentionlab/lab/report"
	"github.com/contentionlab/contentionlab/lab/runs"
	"github.com/contentionlab/contentionlab/lab/scaling"
)

const runsPerPage = 50

type historyView struct {
	frame
	Filter       runs.Filter
	Filtered     bool
	Group        int64 // the id of a run of the group that the filter names, if it names one
	Report       report.Document
	Picks        bool   // some of its rows have a check box
	Newer, Older string // the addresses of the neighbouring pages, where there are any
}

func (p pages) history(w http.ResponseWriter, r *http.Request) error {
	ctx := r.Context()
	filter, err := readFilter(r, p.store, runsPerPage)
	if err != nil {
		return err
	}
	view := historyView{frame: frame{Title: "History", Refresh: listRefresh}, Filter: filter, Filtered: filter != runs.Filter{Limit: filter.Limit}}
	if filter.Group != "" {
		member, err := p.store.Mark(ctx, runs.Filter{Group: filter.Group})
		if err != nil {
			return err
		}
		view.Group = member.ID
	}

	// One row more than the page holds shows whether there is an older page.
	oneMore := filter
	oneMore.Limit++
	entries, err := p.store.History(ctx, oneMore)
	if err != nil {
		return err
	}
	if len(entries) > filter.Limit {
		entries = entries[:filter.Limit]
		view.Older = view.addressOf(entries[len(entries)-1].Run.ID)
	}
	if filter.Before != 0 {
		before, err := p.newerPage(ctx, filter)
		if err != nil {
			return err
		}
		view.Newer = view.addressOf(before)
	}
	if len(entries) > 0 {
		view.Report = report.Entries(entries)
		view.Picks = addPicks(view.Report[0].Table, entries)
	}
	writePage(w, http.StatusOK, "history", view)
	return nil
}

// newerPage returns the Before of the page that ends where the filter's begins. It is 0 if that is the first page.
func (p pages) newerPage(ctx context.Context, filter runs.Filter) (before int64, err error) {
	above := filter
	above.Before = 0
	above.After = filter.Before - 1
	above.Limit++
	entries, err := p.store.History(ctx, above)
	if len(entries) <= filter.Limit {
		return 0, err
	}
	return entries[0].Run.ID, nil
}

// addressOf returns that of the page with the same filter and the runs below an id, or the newest if that is 0.
func (v historyView) addressOf(before int64) string {
	query := url.Values{}
	add := func(given bool, name, value string) {
		if given {
			query.Set(name, value)
		}
	}
	add(v.Filter.Search != "", "name", v.Filter.Search)
	add(v.Filter.Status != "", "status", string(v.Filter.Status))
	add(v.Group != 0, "group", strconv.FormatInt(v.Group, 10))
	add(v.Filter.Limit != runsPerPage, "limit", strconv.Itoa(v.Filter.Limit))
	add(before != 0, "before", strconv.FormatInt(before, 10))
	return address("/", query)
}

// addPicks gives a check box to each row that stands for one run which can be compared, and reports whether any does.
func addPicks(table *report.Table, entries []runs.Entry) bool {
	pickable := map[int64]bool{}
	for _, entry := range entries {
		if entry.Group == nil && scaling.Comparable(entry.Run) == nil {
			pickable[entry.Run.ID] = true
		}
	}
	for _, row := range table.Rows {
		if id := row[0].Run; pickable[id] {
			row[0].Pick = id
		}
	}
	return len(pickable) > 0
}
