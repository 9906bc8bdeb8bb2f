package store

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/lab/runs"
)

// maxLine bounds the memory that a line of an export can take.
const maxLine = 256 << 20

// An exportReader reads and checks an export, line by line.
type exportReader struct {
	name       string
	lines      *bufio.Scanner
	lineNumber int

	run         *runs.Run // the one that the last line began or continued
	recordsLeft int64     // how many of its records are still to come
}

func newExportReader(name string, export io.Reader) *exportReader {
	lines := bufio.NewScanner(export)
	lines.Buffer(make([]byte, 1<<16), maxLine)
	return &exportReader{name: name, lines: lines}
}

// next reads a line that is not blank, and returns its records. It returns
// io.EOF at the end of an export that is whole.
func (r *exportReader) next(ctx context.Context) (runs.Batch, error) {
	text, err := r.nextLine()
	if err := cmp.Or(ctx.Err(), err); err != nil {
		return runs.Batch{}, err
	}
	records, err := r.parse(text)
	if err != nil {
		return runs.Batch{}, r.atLine(err)
	}
	return records, nil
}

// skipRun reads the rest of the current run.
func (r *exportReader) skipRun(ctx context.Context) error {
	for r.recordsLeft > 0 {
		if _, err := r.next(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (r *exportReader) nextLine() ([]byte, error) {
	// After a failed read, a Scanner first returns the part of a line that it
	// has. That part is no fault of the export, so the error is looked at first.
	for r.lines.Scan() && r.lines.Err() == nil {
		r.lineNumber++
		if text := bytes.TrimSpace(r.lines.Bytes()); len(text) > 0 {
			return text, nil
		}
	}
	err := r.lines.Err()
	if errors.Is(err, bufio.ErrTooLong) {
		r.lineNumber++
		return nil, r.atLine(errors.New("the line is past the limit of 256 MiB"))
	}
	if err != nil {
		return nil, fmt.Errorf("importing %s: %w", r.name, err)
	}
	if err := r.checkRunIsWhole(); err != nil {
		return nil, r.atLine(err)
	}
	return nil, io.EOF
}

func (r *exportReader) atLine(err error) error {
	return fmt.Errorf("%s:%d: %w", r.name, r.lineNumber, err)
}

func (r *exportReader) checkRunIsWhole() error {
	if r.recordsLeft > 0 {
		return fmt.Errorf("run %q lacks %d of its %d records; the export was cut short", r.run.Name, r.recordsLeft, r.run.Records)
	}
	return nil
}

func (r *exportReader) parse(text []byte) (runs.Batch, error) {
	var line exportLine
	err := json.Unmarshal(text, &line)
	switch {
	case line.Version > exportVersion: // this comes first, since a newer format may not decode
		err = fmt.Errorf("a newer lab wrote this line (export version %d); upgrade lab", line.Version)
	case err != nil:
		err = fmt.Errorf("this is not a whole line of `lab export`: %w", err)
	case line.Version < 1:
		err = errors.New("this line has no \"lab_export\" field; only the output of `lab export` holds whole runs")
	case line.Run != nil:
		err = r.beginRun(line.Run)
	case r.recordsLeft == 0 || line.Continues != r.run.UID:
		err = errors.New("this line neither holds a run nor continues the one before it")
	}
	if err != nil || line.RecordList == nil {
		return runs.Batch{}, err
	}
	return r.countRecords(line.RecordList)
}

func (r *exportReader) beginRun(run *runs.Run) error {
	if err := r.checkRunIsWhole(); err != nil {
		return err
	}
	// Exports of the first release have no kinds and no groups. As in the
	// migration of a store, a suite becomes a group named by its first run.
	run.Kind = cmp.Or(run.Kind, runs.Lua)
	if r.run != nil && inOneSuite(r.run, run) {
		run.Group = cmp.Or(run.Group, r.run.Group)
	}
	run.Group = cmp.Or(run.Group, run.UID)

	r.run = run
	r.recordsLeft = run.Records
	return checkRun(run)
}

// inOneSuite relies on the runs of a suite having consecutive ids.
func inOneSuite(a, b *runs.Run) bool {
	sameStart := a.ID-int64(a.Index) == b.ID-int64(b.Index)
	return sameStart && a.Index != b.Index && a.Seed == b.Seed && a.Script == b.Script
}

func (r *exportReader) countRecords(list json.RawMessage) (runs.Batch, error) {
	records, err := runs.Batch{JSON: list}.Unpack()
	if err != nil {
		return runs.Batch{}, fmt.Errorf("record_list: %w", err)
	}
	count := int64(len(records))
	if count > r.recordsLeft {
		return runs.Batch{}, fmt.Errorf("run %q has more records than the %d that it states", r.run.Name, r.run.Records)
	}
	r.recordsLeft -= count
	return runs.Batch{Count: count, JSON: list}, nil
}

// checkRun refuses a run that lab could not have exported.
func checkRun(run *runs.Run) error {
	if _, err := runs.ParseStatus(string(run.Status)); err != nil {
		return err
	}
	if !run.Status.Done() {
		return fmt.Errorf("run %q is %s; only a run that has ended can be imported", run.Name, run.Status)
	}
	if run.UID == "" || run.Submitted.IsZero() || run.Records < 0 {
		return fmt.Errorf("run %q needs a uid, the time that it was submitted, and a count of records", run.Name)
	}
	err := cmp.Or(
		checkWord("kind", run.Kind, runs.Lua, runs.Test),
		checkWord("mode", run.Mode, lab.Lockstep, lab.Stress, lab.Throughput, runs.Explore),
		checkGrades(run.Sets))
	for _, workload := range run.Workloads {
		_, errStatus := runs.ParseStatus(string(workload.Status))
		err = cmp.Or(err, errStatus, checkGrades(workload.Sets))
	}
	if err != nil {
		return fmt.Errorf("run %q: %w", run.Name, err)
	}
	return nil
}

// checkGrades refuses a mistyped grade, which would hide a forbidden outcome from polls and reports.
func checkGrades(sets []lab.Set) error {
	var grades []lab.Grade
	for _, set := range sets {
		for _, outcome := range set.Outcomes {
			grades = append(grades, outcome.Grade)
		}
		if set.Model != nil {
			for _, outcome := range set.Model.Outcomes {
				grades = append(grades, lab.Grade(outcome.Grade))
			}
		}
	}
	for _, grade := range grades {
		if err := checkWord("grade", grade, lab.Allowed, lab.Interesting, lab.Forbidden, ""); err != nil {
			return err
		}
	}
	return nil
}

func checkWord[T ~string](what string, word T, valid ...T) error {
	if slices.Contains(valid, word) {
		return nil
	}
	return fmt.Errorf("%.80q is not a %s; it must be one of %q", word, what, valid)
}
