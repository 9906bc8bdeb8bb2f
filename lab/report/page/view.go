package page

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/contentionlab/contentionlab/internal/base/display"
	"github.com/contentionlab/contentionlab/internal/document"
)

// A blockView is a block as the template writes it.
type blockView struct {
	// Key is the same in each version of a page that changes, so that a script can tell
	// which of the old elements to keep. Several blocks may share one.
	Key    string
	Tone   document.Tone
	Anchor string
	Links  []document.Link

	Heading      string
	Paragraph    string
	Preformatted string
	Lines        []lineView
	Table        *tableView
	Figures      []figure
	Fold         *foldView
}

type foldView struct {
	Title  string
	Open   bool
	Blocks []blockView
}

type lineView struct {
	Number   int
	Text     string
	ID       string
	Linked   bool // a table links to it
	AfterGap bool
}

// A viewer makes the views of a document's blocks, in order.
type viewer struct {
	runPath  string
	listings []*document.Listing // all of the document's
	passed   int                 // how many of those have their view
	linked   map[string]bool     // the ids of the lines that have a link
	heading  string              // the key of the latest one
}

func newViewer(blocks []document.Block, runPath string) *viewer {
	v := &viewer{runPath: runPath, linked: map[string]bool{}}
	for _, block := range document.Unfold(document.Page, blocks) {
		if block.Listing != nil {
			v.listings = append(v.listings, block.Listing)
		}
	}
	return v
}

func (v *viewer) blocks(blocks []document.Block) ([]blockView, error) {
	blocks = document.For(document.Page, blocks)
	views := make([]blockView, len(blocks))
	for i, block := range blocks {
		var err error
		views[i], err = v.block(block)
		if err != nil {
			return nil, err
		}
	}
	return views, nil
}

func (v *viewer) block(block document.Block) (view blockView, err error) {
	view = blockView{Key: v.heading, Tone: block.Tone, Anchor: block.Anchor, Links: block.Links}
	switch {
	case block.Heading != "":
		v.heading = titleKey(block.Heading)
		view.Key = v.heading
		view.Heading = display.Escape(block.Heading)
	case strings.Contains(block.Text, "\n"): // Source lines and stacks keep their layout.
		view.Preformatted = display.EscapeLines(block.Text)
	case block.Text != "":
		view.Key = textKey(block.Text)
		view.Paragraph = display.EscapeLines(block.Text)
	case block.Code != "":
		view.Preformatted = display.EscapeLines(block.Code)
	case block.Listing != nil:
		view.Lines = v.lines(block.Listing)
	case block.Table != nil:
		view.Table = v.table(block.Table)
	case block.Plot != nil:
		view.Figures, err = drawFigures(threadCharts(block.Plot, block.Recommended))
	case block.Charts != nil:
		view.Figures, err = drawFigures(block.Charts)
	case block.Fold != nil:
		view.Key = titleKey(block.Fold.Title)
		view.Fold = &foldView{Title: display.Escape(block.Fold.Title), Open: block.Fold.Open}
		view.Fold.Blocks, err = v.blocks(block.Fold.Blocks)
	}
	return view, err
}

// titleKey is the part of a title such as "counter: running" that stays as a run goes on.
func titleKey(title string) string {
	subject, _, _ := strings.Cut(title, ": ")
	return display.Escape(subject)
}

// longestTextKey is enough letters to tell paragraphs apart.
const longestTextKey = 24

// textKey is the start of a paragraph without its figures, which change as a run goes on.
func textKey(text string) string {
	words := strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) })
	return display.Shorten(strings.Join(words, " "), longestTextKey)
}

func (v *viewer) lines(listing *document.Listing) []lineView {
	views := make([]lineView, len(listing.Lines))
	for i, line := range listing.Lines {
		id := lineID(v.passed, line.Number)
		views[i] = lineView{
			Number: line.Number, Text: display.EscapeLines(line.Text), ID: id, Linked: v.linked[id],
			AfterGap: i > 0 && line.Number != listing.Lines[i-1].Number+1,
		}
	}
	v.passed++
	return views
}

// lineID counts the listings of a page, since two may be of files with the same name.
func lineID(listing, line int) string { return fmt.Sprintf("listing%d-line%d", listing+1, line) }

// linkTo returns the address of a place in the next listing that has it, or "" if none has.
func (v *viewer) linkTo(place document.Place) string {
	for i := v.passed; i < len(v.listings); i++ {
		if v.listings[i].File != place.File {
			continue
		}
		_, found := slices.BinarySearchFunc(v.listings[i].Lines, place.Line, func(line document.Line, number int) int { return cmp.Compare(line.Number, number) })
		if found {
			id := lineID(i, place.Line)
			v.linked[id] = true
			return "#" + id
		}
	}
	return ""
}
