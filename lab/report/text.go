package report

import (
	"io"
	"os"
	"strings"

	"github.com/jedib0t/go-pretty/v6/text"
	"golang.org/x/term"

	"github.com/contentionlab/contentionlab/internal/document"
)

// WriteText writes the document as text. If w is a terminal, the text fits its
// width, and has colour unless NO_COLOR is set.
func (d Document) WriteText(w io.Writer) error {
	printer := newPrinter()
	if file, ok := w.(*os.File); ok && term.IsTerminal(int(file.Fd())) {
		printer.Colour = os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
		printer.Width, _, _ = term.GetSize(int(file.Fd())) // An error leaves 0, which is no limit.
	}
	_, err := io.WriteString(w, printer.Print(d))
	return err
}

// String returns the document as plain text.
func (d Document) String() string { return newPrinter().Print(d) }

// newPrinter returns a printer that knows which characters take two columns.
func newPrinter() document.Printer {
	return document.Printer{Measure: text.StringWidthWithoutEscSequences, Wrap: wrap}
}

// wrap breaks text between words. WrapSoft pads each line to the full width, which wrap undoes.
func wrap(line string, width int) string {
	lines := strings.Split(text.WrapSoft(line, width), "\n")
	for i := range lines {
		lines[i] = strings.TrimRight(lines[i], " ")
	}
	return strings.Join(lines, "\n")
}
