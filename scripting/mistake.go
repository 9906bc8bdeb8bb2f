package scripting

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	lua "github.com/yuin/gopher-lua"
	"github.com/yuin/gopher-lua/ast"

	"github.com/contentionlab/contentionlab/internal/suggest"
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

// tree returns the script's syntax tree, or none if it does not parse.
func (s *script) tree() []ast.Stmt {
	chunk, _ := lua51.Parse(s.req.File, s.text)
	return chunk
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
	compile.Resolve(s.tree(), func(use compile.Use) {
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
	isGlobal, word, globals := match[1] == "global", match[2], s.lua.G.Global
	var names []string
	if isGlobal {
		names = slices.DeleteFunc(slices.Concat(s.locals, compile.Keys(globals)), func(name string) bool { return name == word })
	}
	compile.Resolve(s.tree(), func(use compile.Use) {
		if library, key, _ := member(use.Node); !isGlobal && key == word && len(names) == 0 {
			if t, ok := globals.RawGetString(library).(*lua.LTable); ok {
				names = compile.Keys(t)
			}
		}
	})
	if near := suggest.Nearest(word, names); near != "" {
		return "; did you mean " + near + "?"
	}
	if isGlobal {
		return "; declare it as a local, above its use"
	}
	return ""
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

// mistake returns an error about a key of a table, at the line that most likely
// set it. Without one, it is at the script's last statement.
func (s *script) mistake(t *lua.LTable, key, format string, args ...any) error {
	m, best := &mistake{Message: fmt.Sprintf(format, args...)}, math.MinInt
	chunk := s.tree()
	if len(chunk) > 0 {
		m.Line = chunk[len(chunk)-1].Line()
	}
	if t == nil {
		return m
	}
	// Values keep no position, so the table is matched against each constructor.
	compile.Resolve(chunk, func(use compile.Use) {
		if e, ok := use.Node.(*ast.AttrGetExpr); ok && use.Assigned && isString(e.Key, key) && best <= 0 {
			m.Line, best = e.Line(), 0
		}
		e, ok := use.Node.(*ast.TableExpr)
		if !ok {
			return
		}
		for _, f := range e.Fields {
			if !isString(f.Key, key) {
				continue
			}
			if score := likeness(e, t); score > best {
				m.Line, best = f.Key.Line(), score
			}
			break
		}
	})
	return m
}

func isString(e ast.Expr, text string) bool {
	s, ok := e.(*ast.StringExpr)
	return ok && s.Value == text
}

// likeness is high for an expression that could have made a value, and low for one that could not.
func likeness(e ast.Expr, v lua.LValue) int {
	const unlike = -100
	same := v != lua.LNil
	switch e := e.(type) {
	case *ast.StringExpr:
		same = v == lua.LString(e.Value)
	case *ast.NumberExpr:
		n, err := strconv.ParseFloat(e.Value, 64)
		same = err != nil || v == lua.LNumber(n)
	case *ast.TrueExpr:
		same = v == lua.LTrue
	case *ast.FalseExpr:
		same = v == lua.LFalse
	case *ast.TableExpr:
		t, ok := v.(*lua.LTable)
		if !ok {
			return unlike
		}
		score, position := 1, 0
		for _, f := range e.Fields {
			if key, ok := f.Key.(*ast.StringExpr); ok {
				score += likeness(f.Value, t.RawGetString(key.Value))
			} else if f.Key == nil {
				position++
				score += likeness(f.Value, t.RawGetInt(position))
			}
		}
		return score
	case *ast.FunctionExpr:
		fn, ok := v.(*lua.LFunction)
		same = ok && !fn.IsG && fn.Proto.LineDefined == e.Line()
	default:
		if same {
			return 1
		}
	}
	if same {
		return 2
	}
	return unlike
}
