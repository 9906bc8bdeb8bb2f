package store

import (
	"context"
	"database/sql"
	"fmt"
	"strconv"
	"strings"

	"github.com/contentionlab/contentionlab/internal/database"
	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/lab/runs"
)

// History is like List, but a group is one entry if the filter selects all of its
// runs. The filter's limit counts entries, and a group has the place of its newest
// run. A filter that names a group gets the runs of that group one by one.
func (s *Store) History(ctx context.Context, f runs.Filter) ([]runs.Entry, error) {
	listed := matching(f)
	if f.Group == "" {
		isNewest := `id = (SELECT max(id) FROM run AS other WHERE other.group_id = run.group_id)`
		listed.conditions = append(listed.conditions, `(`+isNewest+` OR `+inPartlySelectedGroup(f)+`)`)
	}
	list, err := selectRows(ctx, s, runColumns+briefResult, listed.newestFirst(f), scanRun)
	if err != nil {
		return nil, err
	}
	groups := map[string]*runs.Group{}
	if f.Group == "" {
		groups, err = s.wholeGroups(ctx, f, list)
	}
	entries := make([]runs.Entry, len(list))
	for i, run := range list {
		entries[i] = runs.Entry{Run: run, Group: groups[run.Group]}
	}
	return entries, err
}

// inPartlySelectedGroup returns the condition that the filter leaves out some run of a run's group.
func inPartlySelectedGroup(f runs.Filter) string {
	sel := describedBy(f)
	if len(sel.conditions) == 0 {
		return `FALSE`
	}
	return `group_id IN (SELECT group_id FROM run WHERE (` + sel.condition() + `) IS NOT TRUE)`
}

// wholeGroups sums up the groups of the listed runs that have several runs, all of which the filter selects.
func (s *Store) wholeGroups(ctx context.Context, f runs.Filter, list []runs.Run) (map[string]*runs.Group, error) {
	ids := make([]string, len(list))
	for i, run := range list {
		ids[i] = run.Group
	}
	described := describedBy(f)
	sel := selection{args: described.args}
	sel.where(`group_id IN (SELECT value FROM json_each(:groups))`, "groups", database.JSONList(ids))
	sel.order = ` GROUP BY group_id HAVING count(*) > 1 AND min((` + described.condition() + `) IS TRUE)`
	const columns = `group_id, min(id), max(id), count(DISTINCT ` + sourceColumn + `), iif(min(mode) = max(mode), min(mode), ''),
		min(started), max(updated), group_concat(` + statusColumn + `)`

	groups := map[string]*runs.Group{}
	_, err := selectRows(ctx, s, columns, sel, func(rows *sql.Rows) (id string, err error) {
		var (
			group            runs.Group
			started, updated sql.NullInt64
			statuses         string
		)
		err = rows.Scan(&id, &group.First, &group.Last, &group.Sources, &group.Mode, &started, &updated, &statuses)
		group.Statuses = map[lab.Status]int{}
		for status := range strings.SplitSeq(statuses, ",") {
			group.Runs++
			group.Statuses[lab.Status(status)]++
		}
		group.Started = timeOf(started)
		if group.Statuses[lab.Queued]+group.Statuses[lab.Running] == 0 {
			group.Ended = timeOf(updated)
		}
		groups[id] = &group
		return id, err
	})
	return groups, err
}

// FindGroup returns the Group of the runs that a user means. The text is that
// value itself, the id of any of its runs, or its range of ids as a history shows it:
// "12-23". The error wraps runs.ErrNotFound if there is no such group.
func (s *Store) FindGroup(ctx context.Context, text string) (string, error) {
	text = strings.TrimSpace(text)
	firstText, lastText, isRange := strings.Cut(text, "-")
	first, err := strconv.ParseInt(firstText, 10, 64)

	sel := selection{order: ` GROUP BY group_id`}
	if err == nil {
		sel.where(`group_id = (SELECT group_id FROM run WHERE id = :id)`, "id", first)
	} else {
		sel.where(`group_id IN (:group, upper(:group))`, "group", text)
		isRange = false
	}
	var oldest, newest int64
	found, err := selectRows(ctx, s, `group_id, min(id), max(id)`, sel, func(rows *sql.Rows) (group string, err error) {
		err = rows.Scan(&group, &oldest, &newest)
		return group, err
	})
	switch {
	case err != nil:
		return "", err
	case len(found) == 0:
		return "", fmt.Errorf("%w: %s holds no run or group %q; `lab history` lists those that it has", runs.ErrNotFound, s.Path(), text)
	case isRange && (first != oldest || lastText != strconv.FormatInt(newest, 10)):
		return "", fmt.Errorf("%w: %q is not a whole group; the group of run %d is %d-%d", runs.ErrNotFound, text, first, oldest, newest)
	}
	return found[0], nil
}
