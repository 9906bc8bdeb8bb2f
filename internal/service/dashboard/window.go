package dashboard

import (
	"slices"

	"github.com/contentionlab/contentionlab/internal/document"
	"github.com/contentionlab/contentionlab/lab/report"
)

// A window is the part of a long list that a page shows. Positions count from 1.
type window struct {
	first, count int64
	size         int64 // the most that a window of this list holds
	total        int64
}

// withPager puts a line above the window's blocks that says which items they are, and links to
// the other windows. If more items follow, the line is below them too.
func (w window) withPager(noun string, addressOf func(first int64) string, blocks ...report.Block) []report.Block {
	last := w.first + w.count - 1
	pager := report.Block{Text: noun + " " + report.Span(w.first, last, w.total) + ".", Tone: report.Quiet}
	link := func(text string, first int64) {
		pager.Links = append(pager.Links, document.Link{Text: text, Address: addressOf(first)})
	}
	if w.first > 1 {
		link("First", 1)
		link("Previous", max(w.first-w.size, 1))
	}
	if last == w.total {
		return slices.Insert(blocks, 0, pager)
	}
	link("Next", last+1)
	link("Last", max(w.total-w.size+1, last+1))
	return slices.Concat([]report.Block{pager}, blocks, []report.Block{pager})
}
