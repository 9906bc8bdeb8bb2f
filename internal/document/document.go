// Package document defines a report before it takes a format, and prints one as text.
//
// A report is built once, as a list of blocks, so that its text, Markdown and
// HTML cannot drift apart. Users' tests compile this package through labtest,
// so it imports only the standard library. Package report adds what needs more.
package document

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/contentionlab/contentionlab/lab/results"
)

// A Block is one part of a document. Exactly one field of the first group is
// set. Its text is raw: whoever writes it out escapes it.
type Block struct {
	Heading string
	Text    string // a paragraph; one of several lines keeps its layout
	Code    string
	Listing *Listing
	Table   *Table
	Plot    []results.Result // their sets are plotted against threads
	Charts  []Chart          // only HTML draws them, so a table should have their figures
	Fold    *Fold

	Tone        Tone   // of a heading, a paragraph or a fold's title
	Recommended int    // a number of threads to mark in a plot, or 0
	Only        Medium // if set, the other medium leaves the block out
	Anchor      string // on a page, the id by which a link finds a heading
	Links       []Link // on a page, they follow a paragraph
}

// A Medium is where a document is read.
type Medium string

// The media. A page has room for more, since its reader can open folds and follow links.
const (
	Page Medium = "page" // HTML
	Text Medium = "text" // a terminal, or Markdown
)

// For returns the blocks that a medium shows.
func For(medium Medium, blocks []Block) []Block {
	return slices.DeleteFunc(slices.Clone(blocks), func(block Block) bool { return block.Only != "" && block.Only != medium })
}

// OnlyOnPages marks blocks for Page, and returns them.
func OnlyOnPages(blocks ...Block) []Block {
	for i := range blocks {
		blocks[i].Only = Page
	}
	return blocks
}

// A Link leads to another page.
type Link struct {
	Text, Address string
}

// A Fold is a section that the reader of a page can open and close. In other
// formats it is a heading and its blocks.
type Fold struct {
	Title  string
	Blocks []Block
	Open   bool // at first
}

// Unfold returns the blocks that a medium shows, with a heading and its contents in place of each fold.
func Unfold(medium Medium, blocks []Block) []Block {
	var flat []Block
	for _, block := range For(medium, blocks) {
		if block.Fold == nil {
			flat = append(flat, block)
			continue
		}
		flat = append(flat, Block{Heading: block.Fold.Title, Tone: block.Tone})
		flat = append(flat, Unfold(medium, block.Fold.Blocks)...)
	}
	return flat
}

// Note returns a paragraph that the reader may skip.
func Note(text string) Block { return Block{Text: text, Tone: Quiet} }

// Warning returns a paragraph that the reader should not skip.
func Warning(text string) Block { return Block{Text: text, Tone: Notable} }

// A Tone is the emphasis of some text. It becomes a colour or a CSS class.
type Tone string

// The tones. The zero Tone is plain.
const (
	Good    Tone = "good"
	Bad     Tone = "bad"
	Notable Tone = "notable"
	Quiet   Tone = "quiet"
)

// A Table has a cell for each column in each row. If its columns have no
// titles, it is shown without a header.
type Table struct {
	Columns []Column
	Rows    [][]Cell
	// Lanes says that each row fills the first column and only one other, as in a timeline.
	// On a page, such a cell runs on over the empty ones to its right, so that many columns fit.
	Lanes bool
	// Staggered asks for the same in a terminal.
	Staggered bool
}

// A Column describes one column of a Table.
type Column struct {
	Title   string
	Numeric bool // it is aligned to the right, and never wrapped
	Bars    bool // its cells have bars
	Minor   bool // a narrow screen may leave it out
}

// A Cell is one value of a Table.
type Cell struct {
	Text string
	Tone Tone
	Bar  float64 // its share of a whole, up to 1, for formats that have room for a bar

	// The rest is for pages, which have links.

	Run    int64   // the stored run that it names
	Group  int64   // a stored run whose whole group it names
	Pick   int64   // a stored run that the reader may pick for a comparison; only in a row's first cell
	Places []Place // the lines that its text names, in order; a later Listing may have them
}

// A Place is a line of source code. Its File is empty for a line of the run's script.
type Place struct {
	File string
	Line int
}

// String gives "pool.go:88" for a line of a file, and "88" for one of the script.
func (p Place) String() string {
	switch {
	case p.File == "":
		return strconv.Itoa(p.Line)
	case p.Line == 0:
		return p.File
	}
	return fmt.Sprintf("%s:%d", p.File, p.Line)
}

// Titled reports whether the table has a header.
func (t *Table) Titled() bool { return t.Columns[0].Title != "" }
