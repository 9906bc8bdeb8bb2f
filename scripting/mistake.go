package scripting

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	lua "github.com/yuin/gopher-lua"
	"github.com/yuin/gopher-lua/ast"

	"github.com/contentionlab/contentionlab/internal/base/suggest"
	"github.com/contentionlab/contentionlab/scripting/internal/compile"
	"github.com/contentionlab/contentionlab/scripting/internal/ir"
	"github.com/contentionlab/contentionlab/scripting/internal/lua51"
)

// A mistake is an error at a line of the script, or at none if Line is 0.
type mistake = compile.Error

// present returns an error as a user should see it.
func (s *script) present(err error) error {
	m, ok := errors.AsType[*mistake](err)
	switch {
	case !ok:
		return fmt.Errorf("%s: %w", s.req.File, err)
	case m.Line == 0:
		return fmt.Errorf("%s: %s", s.req.File, m.Message)
	}
	return fmt.Errorf("%s:%d: %s%s", s.req.File, m.Line, m.Message, s.quote(m.Line))
}

// lines returns the lines of the script, as Lua counts them.
func (s *script) lines() []string {
	return strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(s.text), "\n")
}

func (s *script) quote(line int) string {
	lines := s.lines()
	if line > len(lines) || strings.TrimSpace(lines[line-1]) == "" {
		return ""
	}
	text := strings.TrimSpace(strings.ReplaceAll(lines[line-1], "\t", " "))
	if short := fmt.Sprintf("%.160s", text); short != text {
		text = short + "..."
	}
	return fmt.Sprintf("\n%5d | %s", line, text)
}

// diagnose places an error of the interpreter, and adds the likely cause of a nil.
func (s *script) diagnose(err error) error {
	if syntax, ok := errors.AsType[*lua51.SyntaxError](err); ok {
		return &mistake{Line: syntax.Line, Message: syntax.Message}
	}
	if errors.Is(err, lua51.ErrMemory) {
		return s.memory.exceeded()
	}
	if placed, ok := errors.AsType[*lua51.Error](err); ok {
		return &mistake{Line: placed.Line, Message: placed.Message + s.hint(placed)}
	}
	return err
}

var nilFault = regexp.MustCompile(`^attempt to .* (global|field) '(\w+)' \(a nil value\)$`)

var scalarFault = regexp.MustCompile(`^attempt to index .*\(a (number|boolean) value\)$`)

func (s *script) callsAtomicMethod(line int) (found bool) {
	lua51.Resolve(s.lua.Tree(), func(use lua51.Use) {
		if call, ok := use.Node.(*ast.FuncCallExpr); ok && call.Line() == line && !found {
			_, found = compile.MethodOf(ir.Atomic, call.Method)
		}
	})
	return found
}

// hint adds the way out to an error of the interpreter, where it has a likely cause.
func (s *script) hint(fault *lua51.Error) string {
	if scalarFault.MatchString(fault.Message) && s.callsAtomicMethod(fault.Line) {
		return "; in a hook a field is read as its value, so name it in the call itself, as in s.count:add(1)"
	}
	match := nilFault.FindStringSubmatch(fault.Message)
	if match == nil {
		return ""
	}
	if match[1] == "global" {
		return s.definitionHint(match[2])
	}
	hint := ""
	lua51.Resolve(s.lua.Tree(), func(use lua51.Use) {
		library, key, _ := member(use.Node)
		if t, ok := s.lua.G.Global.RawGetString(library).(*lua.LTable); ok && key == match[2] && hint == "" {
			hint = "; " + suggest.Hint(key, library+".", compile.Keys(t))
		}
	})
	return hint
}

// member returns the parts of an expression of the form name.key.
func member(e ast.Expr) (name, key string, ok bool) {
	if get, ok := e.(*ast.AttrGetExpr); ok {
		object, isName := get.Object.(*ast.IdentExpr)
		field, isString := get.Key.(*ast.StringExpr)
		if isName && isString {
			return object.Value, field.Value, true
		}
	}
	return "", "", false
}
