package database

import (
	"database/sql"
	"strings"

	"github.com/contentionlab/contentionlab/lab/runs"
)

// A BatchKind says what a row of the batch table holds.
type BatchKind string

// The kinds of batch.
const (
	RecordBatch BatchKind = "records"
	LogBatch    BatchKind = "log"
)

const (
	// MaxLog is the most bytes of a run's log that are stored.
	MaxLog = 1 << 20
	// logCutLine ends a stored log that has reached MaxLog.
	logCutLine = "[the stored log ends here, at its limit of 1 MiB]"
)

// AppendOutput adds records and printed lines to a run's. It leaves out the lines past MaxLog.
func AppendOutput(tx *sql.Tx, id int64, records runs.Batch, log []string) error {
	if records.Count == 0 && len(log) == 0 {
		return nil
	}
	var recordCount, lineCount, logBytes int64
	err := tx.QueryRow(`SELECT records, log_lines, log_bytes FROM run WHERE id = ?`, id).Scan(&recordCount, &lineCount, &logBytes)
	if err != nil {
		return err
	}
	log, logBytes = fitLog(log, logBytes)
	lines := runs.Batch{Count: int64(len(log)), JSON: []byte(JSONList(log))}
	if err := insertBatch(tx, id, RecordBatch, recordCount, records); err != nil {
		return err
	}
	if err := insertBatch(tx, id, LogBatch, lineCount, lines); err != nil {
		return err
	}
	_, err = tx.Exec(`UPDATE run SET records = ?, log_lines = ?, log_bytes = ? WHERE id = ?`,
		recordCount+records.Count, lineCount+lines.Count, logBytes, id)
	return err
}

// insertBatch stores a batch that follows the given number of items.
func insertBatch(tx *sql.Tx, id int64, kind BatchKind, preceding int64, batch runs.Batch) error {
	if batch.Count == 0 {
		return nil
	}
	_, err := tx.Exec(`INSERT INTO batch VALUES (?, ?, ?, ?, ?)`, id, kind, preceding+batch.Count, batch.Count, string(batch.JSON))
	return err
}

// fitLog returns as much of the lines as a log of the given size has room for,
// and the log's new size. A size above MaxLog means that the log has been cut.
func fitLog(lines []string, size int64) ([]string, int64) {
	if size > MaxLog {
		return nil, size
	}
	for i, line := range lines {
		room := MaxLog - size - 1 // a line also takes a byte for its end
		size += int64(len(line)) + 1
		if size <= MaxLog {
			continue
		}
		kept := lines[:i:i]
		if room > 0 {
			kept = append(kept, strings.ToValidUTF8(line[:room], ""))
		}
		return append(kept, logCutLine), size
	}
	return lines, size
}
