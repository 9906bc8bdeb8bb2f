// Package report shows results to people.
//
// [Text] prints the tables of a result. For more control, [Results], [Runs],
// [Show], [History], [Comparison] and [Explanation] each build a [Document],
// which can be written for a terminal or as Markdown. Package formats adds HTML
// and the formats for programs.
package report

import (
	"io"

	"github.com/contentionlab/contentionlab/internal/base/display"
	"github.com/contentionlab/contentionlab/internal/document"
	"github.com/contentionlab/contentionlab/lab"
)

// Text prints the tables of one result, or of a suite.
func Text(w io.Writer, results ...lab.Result) error { return Results(results...).WriteText(w) }

// A Document is a report before it takes a format. Its text is raw: whoever
// writes it out escapes it.
type Document []Block

// The parts of a Document.
type (
	// A Block is a heading, a paragraph, a piece of code, a table, some charts or a Fold.
	Block = document.Block
	// A Fold is a section that the reader of a page can open and close.
	Fold = document.Fold
	// A Listing is some numbered lines of a file.
	Listing = document.Listing
	// A Chart plots some series of points on common axes.
	Chart = document.Chart
	// A Table has a cell for each column in each row.
	Table = document.Table
	// A Column describes one column of a Table.
	Column = document.Column
	// A Cell is one value of a Table.
	Cell = document.Cell
	// A Tone is the emphasis of some text.
	Tone = document.Tone
)

// The tones. The zero Tone is plain.
const (
	Good    = document.Good
	Bad     = document.Bad
	Notable = document.Notable
	Quiet   = document.Quiet
)

// Count writes n with thousands separators: "1,234,567".
func Count(n int64) string { return display.Count(n) }

// Duration writes nanoseconds to three figures, in the unit that suits them: "1.25 µs".
func Duration(ns float64) string { return display.Duration(ns) }

// Rate writes a number of events a second to three figures: "24.5 M".
func Rate(perSecond float64) string { return display.Rate(perSecond) }

// Escape makes text safe for one line of a terminal. Control characters, marks
// that reorder text and bytes that are not UTF-8 become Go escapes, such as \x1b.
func Escape(text string) string { return display.Escape(text) }

// EscapeLines is like Escape, but keeps line ends and tabs.
func EscapeLines(text string) string { return display.EscapeLines(text) }
