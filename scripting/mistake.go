package scripting

import (
	"errors"
	"fmt"

	"github.com/contentionlab/contentionlab/scripting/internal/compile"
	"github.com/contentionlab/contentionlab/scripting/internal/lua51"
)

// A mistake is an error at a line of the script, or at none if Line is 0.
type mistake = compile.Error

// asMistake turns an error of the interpreter into a mistake, with its likely cause.
func (s *script) asMistake(err error) error {
	if syntax, ok := errors.AsType[*lua51.SyntaxError](err); ok {
		return &mistake{Line: syntax.Line, Message: syntax.Message}
	}
	if errors.Is(err, lua51.ErrMemory) {
		return s.memory.exceeded()
	}
	if fault, ok := errors.AsType[*lua51.Error](err); ok {
		return &mistake{Line: fault.Line, Message: fault.Message + s.hint(fault)}
	}
	return err
}

// present returns an error as a user should see it: with the file, the line and its text.
func (s *script) present(err error) error {
	found, ok := errors.AsType[*mistake](err)
	switch {
	case !ok:
		return fmt.Errorf("%s: %w", s.req.File, err)
	case found.Line == 0:
		return fmt.Errorf("%s: %s", s.req.File, found.Message)
	default:
		return fmt.Errorf("%s:%d: %s%s", s.req.File, found.Line, found.Message, s.quote(found.Line))
	}
}

// maxQuoted is the characters of a line that a message shows: two rows of a narrow terminal.
const maxQuoted = 160

// quote returns a line of the script to put under a message, or "" if there is nothing to show.
func (s *script) quote(line int) string {
	if line > len(s.lines) {
		return ""
	}
	text := tidyLine(s.lines[line-1])
	if text == "" {
		return ""
	}
	if short := fmt.Sprintf("%.*s", maxQuoted, text); short != text {
		text = short + "..."
	}
	return fmt.Sprintf("\n%5d | %s", line, text)
}
