package store

import (
	"context"
	"database/sql"
	"fmt"
	"strings"
	"unicode"

	"github.com/contentionlab/contentionlab/internal/database"
	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/lab/runs"
)

// A run whose owner has died is interrupted, though its row may not say so yet.
// Every query of runs takes the list of dead owners as :dead, and reads the status
// and the message through these expressions.
const (
	ownerIsDead   = `owner IN (SELECT value FROM json_each(:dead))`
	statusColumn  = `iif(` + ownerIsDead + `, 'interrupted', status)`
	messageColumn = `iif(` + ownerIsDead + `, '` + database.InterruptedMessage + `', message)`
)

// sourceColumn is what runs.Request.Source returns.
const sourceColumn = `coalesce(request ->> 'package', request ->> 'file')`

// A selection is the part of a query that follows its FROM, with its arguments.
type selection struct {
	conditions []string
	args       []any
	order      string
}

// where adds a condition, whose parameter has the given name and value.
func (sel *selection) where(condition, name string, value any) {
	sel.conditions = append(sel.conditions, condition)
	sel.args = append(sel.args, sql.Named(name, value))
}

// condition joins the conditions into one.
func (sel selection) condition() string {
	if len(sel.conditions) == 0 {
		return `TRUE`
	}
	return strings.Join(sel.conditions, ` AND `)
}

// matching selects the runs of a filter, in no order and whatever its limit.
func matching(f runs.Filter) selection {
	sel := describedBy(f)
	if f.Before != 0 {
		sel.where(`id < :before`, "before", f.Before)
	}
	if f.After != 0 {
		sel.where(`id > :after`, "after", f.After)
	}
	return sel
}

// describedBy selects the runs of a filter, whatever page of them it asks for.
func describedBy(f runs.Filter) selection {
	var sel selection
	if f.ID != 0 {
		sel.where(`id = :id`, "id", f.ID)
	}
	if f.Group != "" {
		sel.where(`group_id = :group`, "group", f.Group)
	}
	if f.Name != "" {
		sel.where(`name = :name`, "name", f.Name)
	}
	if f.Search != "" {
		sel.where(`(name GLOB :search OR `+sourceColumn+` GLOB :search)`, "search", containing(f.Search))
	}
	// Testing statusColumn would be simpler, but could use no index.
	switch f.Status {
	case "":
	case lab.Interrupted:
		sel.where(`(status = :status OR `+ownerIsDead+`)`, "status", f.Status)
	default:
		sel.where(`status = :status AND (owner IS NULL OR NOT `+ownerIsDead+`)`, "status", f.Status)
	}
	return sel
}

// containing returns a GLOB pattern for any text that holds the given one, in
// any letter case. LIKE would be simpler, but it ignores case only in ASCII.
func containing(text string) string {
	var pattern strings.Builder
	for _, r := range text {
		lower, upper := unicode.ToLower(r), unicode.ToUpper(r)
		if lower != upper || strings.ContainsRune("*?[", r) {
			fmt.Fprintf(&pattern, "[%c%c%c]", r, lower, upper)
		} else {
			pattern.WriteRune(r)
		}
	}
	return "*" + pattern.String() + "*"
}

// newestFirst orders the selected runs, and keeps as many as the filter's limit allows.
func (sel selection) newestFirst(f runs.Filter) selection {
	sel.order = ` ORDER BY id DESC`
	switch {
	case f.Limit <= 0:
	case f.After == 0:
		sel.order += fmt.Sprintf(` LIMIT %d`, f.Limit)
	default:
		sel.conditions = []string{fmt.Sprintf(`id IN (SELECT id FROM run WHERE %s ORDER BY id LIMIT %d)`, sel.condition(), f.Limit)}
	}
	return sel
}

// selectRows reads some columns of the selected runs, and returns what scan makes of each row.
func selectRows[T any](ctx context.Context, s *Store, columns string, sel selection, scan func(*sql.Rows) (T, error)) ([]T, error) {
	query := `SELECT ` + columns + ` FROM run WHERE ` + sel.condition() + sel.order

	var found []T
	err := s.db.Read(ctx, func(q database.Querier) error {
		dead, err := s.db.DeadOwners(q)
		if err != nil {
			return err
		}
		args := append([]any{sql.Named("dead", database.JSONList(dead))}, sel.args...)
		found = []T{}
		return database.EachRow(q, func(rows *sql.Rows) error {
			item, err := scan(rows)
			found = append(found, item)
			return err
		}, query, args...)
	})
	if err != nil {
		return nil, err
	}
	return found, nil
}
