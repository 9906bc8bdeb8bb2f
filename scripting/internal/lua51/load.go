package lua51

import (
	"errors"
	"strings"

	lua "github.com/yuin/gopher-lua"
	"github.com/yuin/gopher-lua/ast"
)

// Load compiles the text of a script. Any error is a [*SyntaxError].
func (s *State) Load(file, text string) (fn *lua.LFunction, err error) {
	s.file = file
	fn, s.tree, err = s.compile(file, text)
	return fn, err
}

// Tree returns the syntax tree of the last [State.Load], or none if it did not
// parse. The caller must not change it.
func (s *State) Tree() []ast.Stmt { return s.tree }

// Source returns the syntax tree, as [Parse] gives it, of a function that the
// script defined; a method's has self as its first parameter. The caller must
// not change it. The function's upvalues are named by Proto.DbgUpvalues.
func (s *State) Source(fn *lua.LFunction) (*ast.FunctionExpr, bool) {
	if fn.IsG || fn.Proto.SourceName == "" {
		return nil, false
	}
	source := infoOf(fn.Proto).source
	return source, source != nil
}

func (s *State) compile(file, text string) (fn *lua.LFunction, chunk []ast.Stmt, err error) {
	if chunk, err = Parse(file, text); err != nil {
		return nil, nil, err
	}
	defer refused(file, &err)
	m := newMender(s)
	proto, err := lua.Compile(m.block(chunk), file)
	if fault := (*lua.CompileError)(nil); errors.As(err, &fault) {
		refuse(max(m.sites.at(fault.Line).line, 1), "%s", compileFault(fault.Message))
	}
	m.sites.patch(proto)
	return s.NewFunctionFromProto(proto), chunk, nil
}

func compileFault(message string) string {
	switch {
	case strings.Contains(message, "register overflow"), strings.Contains(message, "too many local"):
		return "the function that starts here is past the limit of 200 locals and operands in use at once; use a table, or split its longest expression"
	case strings.Contains(message, "too long to jump"):
		return tooLong
	}
	return message
}

func (s *State) loadString(l *lua.LState) int {
	text := stringArg(l, 1)
	return s.loadChunk(l, optional(l, 2, stringArg, text), text)
}

func (s *State) baseLoad(l *lua.LState) int {
	reader, name := typedArg[*lua.LFunction](l, 1), optional(l, 2, stringArg, "=(load)")
	var text strings.Builder
	for text.Len() <= maxSource {
		l.SetTop(0)
		l.Push(reader)
		if problem := s.try(l, 1); problem != nil {
			return push(l, lua.LNil, problem)
		}
		piece, ok := asString(l.Get(1))
		if !ok && l.Get(1) != lua.LNil {
			return push(l, lua.LNil, lua.LString(frameAt(l, 1).position()+"reader function must return a string"))
		}
		if piece == "" {
			break
		}
		text.WriteString(piece)
	}
	return s.loadChunk(l, name, text.String())
}

func (s *State) loadChunk(l *lua.LState, name, text string) int {
	fn, _, err := s.compile(chunkName(name), text)
	if err != nil {
		return push(l, lua.LNil, lua.LString(err.Error()))
	}
	return push(l, fn)
}

// chunkName returns what messages call a chunk that a script loads.
func chunkName(name string) string {
	const most = 43
	if len(name) > 1 && (name[0] == '=' || name[0] == '@') {
		return name[1:]
	}
	if end := strings.IndexAny(name+"\n", "\r\n"); end < len(name) || end > most {
		name = name[:min(end, most)] + "..."
	}
	return `[string "` + name + `"]`
}
