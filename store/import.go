package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/contentionlab/contentionlab/internal/database"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// importTurn is how long an import keeps other writers waiting, unless one run takes longer.
const importTurn = 100 * time.Millisecond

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
	// A copy lets a pipe be read twice, and keeps a slow one from holding the store's lock.
	file, err := os.CreateTemp("", "lab-import-")
	if err != nil {
		return Imported{}, copyError(err)
	}
	defer file.Close()
	os.Remove(file.Name()) // the open file lives on, and no crash can leave it behind

	text := transform.NewReader(export, unicode.BOMOverride(transform.Nop))
	lines, err := checkExport(ctx, name, io.TeeReader(text, copyWriter{file}))
	if err != nil || lines == 0 {
		return Imported{}, err
	}
	if _, err := file.Seek(0, io.SeekStart); err != nil {
		return Imported{}, copyError(err)
	}
	if err := s.db.Create(ctx); err != nil {
		return Imported{}, err
	}
	return s.importAll(ctx, newExportReader(name, file))
}

// A copyWriter writes the temporary copy of an export, and says so in its errors.
type copyWriter struct{ file *os.File }

func (w copyWriter) Write(p []byte) (int, error) {
	n, err := w.file.Write(p)
	if err != nil {
		return n, copyError(err)
	}
	return n, nil
}

func copyError(err error) error {
	return fmt.Errorf("cannot write a temporary copy in %s; make room there, or set TMPDIR to another folder: %w", os.TempDir(), err)
}

// checkExport reads a whole export, and returns how many lines it has that are not blank.
func checkExport(ctx context.Context, name string, export io.Reader) (lines int, err error) {
	reader := newExportReader(name, export)
	for {
		_, err := reader.next(ctx)
		if errors.Is(err, io.EOF) {
			return lines, nil
		}
		if err != nil {
			return lines, err
		}
		lines++
	}
}

// importAll stores the runs of an export that has been checked, in as many transactions as it takes.
func (s *Store) importAll(ctx context.Context, reader *exportReader) (Imported, error) {
	var committed Imported
	for {
		counted := committed
		atEnd := false
		err := s.db.Write(ctx, func(tx *sql.Tx) error {
			inserter := &database.Inserter{Tx: tx}
			deadline := time.Now().Add(importTurn)
			for {
				err := importRun(ctx, inserter, reader, &counted)
				atEnd = errors.Is(err, io.EOF)
				if atEnd {
					return nil
				}
				if err != nil || time.Now().After(deadline) {
					return err
				}
			}
		})
		if err != nil {
			return committed, err
		}
		committed = counted
		if atEnd {
			return committed, nil
		}
		time.Sleep(pauseForWriters)
	}
}

// importRun reads all the lines of the next run, and stores it unless it is
// known. It returns io.EOF if there is no next run.
func importRun(ctx context.Context, inserter *database.Inserter, reader *exportReader, counted *Imported) error {
	tx := inserter.Tx
	records, err := reader.next(ctx)
	if err != nil {
		return err
	}
	run := reader.run
	var known bool
	if err := tx.QueryRow(`SELECT EXISTS (SELECT 1 FROM run WHERE uid = ?)`, run.UID).Scan(&known); err != nil {
		return err
	}
	if known {
		counted.Known++
		return reader.skipRun(ctx)
	}
	id, err := inserter.Insert(*run, database.Origin{Imported: true})
	if err != nil {
		return err
	}
	counted.Added++
	counted.IDs = append(counted.IDs, id)

	err = database.AppendOutput(tx, id, records, run.Log)
	for err == nil && reader.recordsLeft > 0 {
		records, err = reader.next(ctx)
		if err == nil {
			err = database.AppendOutput(tx, id, records, nil)
		}
	}
	return err
}
