package store

import (
	"bufio"
	"bytes"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/contentionlab/contentionlab/lab/runs"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	// maxLine bounds the memory that a line of an export can take.
	maxLine = 256 << 20
	// importStretch is how long an import keeps other writers waiting, but for one large run.
	importStretch = 100 * time.Millisecond
)

// Imported counts the runs of an import.
type Imported struct {
	Added int     `json:"imported"`
	Known int     `json:"already_present"`
	IDs   []int64 `json:"ids,omitempty"` // of those added, in the export's order
}

// Import adds the runs of an export that the store does not have, under new
// ids. It checks the whole export first: if a line is bad, the error gives its
// number after name, and the store is not touched.
func (s *Store) Import(ctx context.Context, name string, export io.Reader) (Imported, error) {
	// The copy lets a pipe be read twice, and keeps a slow one from holding the store's lock.
	spool, err := os.CreateTemp("", "lab-import-")
	if err != nil {
		return Imported{}, err
	}
	defer spool.Close()
	os.Remove(spool.Name())

	text := transform.NewReader(export, unicode.BOMOverride(transform.Nop))
	check := newExportReader(name, io.TeeReader(text, spool))
	lines := 0
	for check.next(ctx) {
		lines++
	}
	if check.err != nil || lines == 0 {
		return Imported{}, check.err
	}
	if _, err := spool.Seek(0, io.SeekStart); err != nil {
		return Imported{}, err
	}
	if err := s.create(ctx); err != nil {
		return Imported{}, err
	}
	return s.importAll(ctx, newExportReader(name, spool))
}

func (s *Store) importAll(ctx context.Context, r *exportReader) (total Imported, err error) {
	for r.next(ctx) {
		if total.Added+total.Known > 0 {
			time.Sleep(breather)
		}
		counted := total
		// Only the start of a transaction can find the store busy, so no line is read twice.
		err := s.write(ctx, func(tx *sql.Tx) error {
			for began := time.Now(); ; {
				if err := importRun(ctx, tx, r, &counted); err != nil {
					return err
				}
				if time.Since(began) > importStretch || !r.next(ctx) {
					return nil
				}
			}
		})
		if err != nil {
			return total, err
		}
		total = counted
	}
	return total, r.err
}

// importRun stores the run whose first line has just been read, and reads the rest of it.
func importRun(ctx context.Context, tx *sql.Tx, r *exportReader, count *Imported) error {
	var known bool
	if err := tx.QueryRow(`SELECT EXISTS (SELECT 1 FROM run WHERE uid = ?)`, r.run.UID).Scan(&known); err != nil {
		return err
	}
	if known {
		count.Known++
		for r.owed > 0 && r.err == nil {
			r.next(ctx)
		}
		return r.err
	}
	if err := insert(tx, r.run, ""); err != nil {
		return err
	}
	count.Added, count.IDs = count.Added+1, append(count.IDs, r.run.ID)
	for t, log := (tail{run: r.run.ID}), r.run.Log; ; log = nil {
		if err := t.extend(tx, r.records, log); err != nil {
			return err
		}
		if r.owed == 0 || !r.next(ctx) {
			return r.err
		}
	}
}

// An exportReader reads and checks an export, line by line.
type exportReader struct {
	name   string
	lines  *bufio.Scanner
	number int
	err    error

	run     *runs.Run // the one that the last line began or continued
	owed    int64     // how many of its records are still to come
	records runs.Batch
}

func newExportReader(name string, r io.Reader) *exportReader {
	lines := bufio.NewScanner(r)
	lines.Buffer(make([]byte, 1<<16), maxLine)
	return &exportReader{name: name, lines: lines}
}

// next reads a line that is not blank. It reports false at the end, or after an error.
func (r *exportReader) next(ctx context.Context) bool {
	for r.err == nil && r.lines.Scan() {
		r.number++
		if text := bytes.TrimSpace(r.lines.Bytes()); len(text) > 0 {
			r.fail(r.parse(text))
			r.err = errors.Join(r.err, ctx.Err())
			return r.err == nil
		}
	}
	switch err := r.lines.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		r.number++
		r.fail(errors.New("the line is past the limit of 256 MiB"))
	case err != nil:
		r.fail(err)
	default:
		r.fail(r.whole())
	}
	return false
}

func (r *exportReader) fail(err error) {
	if err != nil && r.err == nil {
		r.err = fmt.Errorf("%s:%d: %w", r.name, r.number, err)
	}
}

func (r *exportReader) whole() error {
	if r.owed > 0 {
		return fmt.Errorf("run %q lacks %d of its %d records; the export was cut short", r.run.Name, r.owed, r.run.Records)
	}
	return nil
}

func (r *exportReader) parse(text []byte) error {
	var l line
	err := json.Unmarshal(text, &l)
	switch {
	case l.Version > exportVersion:
		return fmt.Errorf("a newer lab wrote this line (export version %d); upgrade lab", l.Version)
	case err != nil:
		return fmt.Errorf("this is not a whole line of `lab export`: %w", err)
	case l.Version < 1:
		return errors.New("this line has no \"lab_export\" field; only the output of `lab export` holds whole runs")
	case l.Run != nil:
		if err := errors.Join(r.whole(), checkRun(l.Run)); err != nil {
			return err
		}
		r.run, r.owed = l.Run, l.Records
	case r.owed == 0 || l.Continues != r.run.UID:
		return errors.New("this line neither holds a run nor continues the one before it")
	}
	r.records = runs.Batch{}
	if l.Values == nil {
		return nil
	}
	records, err := runs.Batch{JSON: l.Values}.Unpack()
	if err != nil {
		return fmt.Errorf("record_list: %w", err)
	}
	r.records = runs.Batch{Count: int64(len(records)), JSON: l.Values}
	if r.owed -= r.records.Count; r.owed < 0 {
		return fmt.Errorf("run %q has more records than the %d that it states", r.run.Name, r.run.Records)
	}
	return nil
}

func checkRun(run *runs.Run) error {
	_, err := runs.ParseStatus(string(run.Status))
	switch {
	case err != nil:
		return err
	case !run.Status.Done():
		return fmt.Errorf("run %q is %s; only a run that has ended can be imported", run.Name, run.Status)
	case run.UID == "" || run.Submitted.IsZero() || run.Records < 0:
		return fmt.Errorf("run %q needs a uid, the time that it was submitted, and a count of records", run.Name)
	}
	return nil
}
