package lua51

import (
	"errors"
	"strings"

	lua "github.com/yuin/gopher-lua"
	"github.com/yuin/gopher-lua/ast"
)

// Load compiles the text of a script. Any error is a [*SyntaxError].
func (s *State) Load(file, text string) (*lua.LFunction, error) {
	fn, tree, err := s.compile(file, text)
	s.file = file
	s.tree = tree
	return fn, err
}

// Tree returns the syntax tree of the last [State.Load], or none if it did not
// parse. The caller must not change it.
func (s *State) Tree() []ast.Stmt { return s.tree }

// Source returns the syntax tree, as [Parse] gives it, of a function that the
// script defined; a method's has self as its first parameter. The caller must
// not change it. The function's upvalues are named by Proto.DbgUpvalues.
func (s *State) Source(fn *lua.LFunction) (*ast.FunctionExpr, bool) {
	if !isScriptFunction(fn) {
		return nil, false
	}
	source := infoOf(fn.Proto).source
	return source, source != nil
}

// isScriptFunction reports whether a script defined fn. The Lua code of this
// package is compiled without a name, which keeps it out of error messages.
func isScriptFunction(fn *lua.LFunction) bool {
	return fn != nil && !fn.IsG && fn.Proto.SourceName != ""
}

// compile returns the function for a text, and its tree as it was parsed.
func (s *State) compile(file, text string) (fn *lua.LFunction, tree []ast.Stmt, err error) {
	tree, err = Parse(file, text)
	if err != nil {
		return nil, nil, err
	}
	defer recoverRefusal(file, &err)
	r := newRewriter(s)
	proto, err := lua.Compile(r.block(tree), file)
	if fault, ok := errors.AsType[*lua.CompileError](err); ok {
		line := r.notes.at(fault.Line).line
		// The top-level function is at line 0.
		refuse(max(line, 1), "%s", rewordCompileError(fault.Message))
	}
	r.notes.patch(proto)
	return s.NewFunctionFromProto(proto), tree, nil
}

// rewordCompileError says how to get within the limits of gopher-lua's compiler,
// whose errors can be told apart only by their text.
func rewordCompileError(message string) string {
	switch {
	case strings.Contains(message, "register overflow"), strings.Contains(message, "too many local"):
		return "the function that starts here is past the limit of 200 locals and operands in use at once; use a table, or split its longest expression"
	case strings.Contains(message, "too long to jump"):
		return tooLongMessage
	}
	return message
}

func (s *State) baseLoadString(l *lua.LState) int {
	text := stringArg(l, 1)
	name := optional(l, 2, stringArg, text)
	return s.loadChunk(l, name, text)
}

func (s *State) baseLoad(l *lua.LState) int {
	reader := typedArg[*lua.LFunction](l, 1)
	name := optional(l, 2, stringArg, "=(load)")
	var text strings.Builder
	// A reader may never end. Once the text is too long, Parse will refuse it.
	for text.Len() <= maxSourceBytes {
		l.SetTop(0)
		l.Push(reader)
		thrown := s.try(l, 1)
		if thrown != nil {
			return push(l, lua.LNil, thrown)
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

// loadChunk pushes the results of load and loadstring.
func (s *State) loadChunk(l *lua.LState, name, text string) int {
	fn, _, err := s.compile(chunkName(name), text)
	if err != nil {
		return push(l, lua.LNil, lua.LString(err.Error()))
	}
	return push(l, fn)
}

// chunkName returns what Lua 5.1's messages call a chunk that a script loads.
func chunkName(name string) string {
	const maxQuoted = 43 // as in Lua 5.1
	if len(name) > 1 && (name[0] == '=' || name[0] == '@') {
		return name[1:]
	}
	firstLineEnd := strings.IndexAny(name+"\n", "\r\n")
	if end := min(firstLineEnd, maxQuoted); end < len(name) {
		name = name[:end] + "..."
	}
	return `[string "` + name + `"]`
}
