package store

import (
	"context"
	"database/sql"
	"fmt"
	"strings"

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

// matching selects the runs of a filter, in no order and whatever its limit.
func matching(f runs.Filter) selection {
	var sel selection
	if f.ID != 0 {
		sel.where(`id = :id`, "id", f.ID)
	}
	if f.Before != 0 {
		sel.where(`id < :before`, "before", f.Before)
	}
	if f.Name != "" {
		sel.where(`name = :name`, "name", f.Name)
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

// newestFirst selects the runs of a filter, up to its limit.
func newestFirst(f runs.Filter) selection {
	sel := matching(f)
	sel.order = ` ORDER BY id DESC`
	if f.Limit > 0 {
		sel.order += fmt.Sprintf(` LIMIT %d`, f.Limit)
	}
	return sel
}

// selectRows reads some columns of the selected runs, and returns what scan makes of each row.
func selectRows[T any](ctx context.Context, s *Store, columns string, sel selection, scan func(*sql.Rows) (T, error)) ([]T, error) {
	query := `SELECT ` + columns + ` FROM run`
	if len(sel.conditions) > 0 {
		query += ` WHERE ` + strings.Join(sel.conditions, ` AND `)
	}
	query += sel.order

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
