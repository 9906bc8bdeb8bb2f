package scripting

import (
	"slices"

	lua "github.com/yuin/gopher-lua"
	"github.com/yuin/gopher-lua/ast"

	"github.com/contentionlab/contentionlab/internal/base/suggest"
	"github.com/contentionlab/contentionlab/scripting/internal/compile"
	"github.com/contentionlab/contentionlab/scripting/internal/lua51"
)

// hint returns the way out of an error of the interpreter, to append to its
// message, or "" if it has no likely cause.
func (s *script) hint(fault *lua51.Error) string {
	misuse, ok := fault.Misuse()
	if !ok {
		return ""
	}
	indexesScalar := misuse.Action == "index" && (misuse.Type == "number" || misuse.Type == "boolean")
	switch {
	case indexesScalar && s.callsAtomicMethod(fault.Line):
		return "; in a hook a field is read as its value, so name it in the call itself, as in s.count:add(1)"
	case misuse.Type == "nil" && misuse.Kind == "global":
		return s.globalHint(misuse.Name)
	case misuse.Type == "nil" && misuse.Kind == "field":
		return s.libraryHint(misuse.Name)
	default:
		return ""
	}
}

func (s *script) callsAtomicMethod(line int) bool {
	found := false
	lua51.Resolve(s.lua.Tree(), func(use lua51.Use) {
		if call, ok := use.Node.(*ast.FuncCallExpr); ok && call.Line() == line && isAtomicMethod(call.Method) {
			found = true
		}
	})
	return found
}

// globalHint is the hint for a global that is nil.
func (s *script) globalHint(global string) string {
	if global == "bit" || global == "bit32" { // the libraries of LuaJIT and Lua 5.2
		return "; " + lua51.BitsHint
	}
	known := slices.Concat(s.topLevel.locals, compile.Keys(s.lua.G.Global))
	// A local of that very name is out of scope here, which the last hint covers.
	known = slices.DeleteFunc(known, func(name string) bool { return name == global })
	if near := suggest.Nearest(global, known); near != "" {
		return "; did you mean " + near + "?"
	}
	return "; declare it as a local above its use, or put quotes around text"
}

// libraryHint is the hint for a key that is nil, if the script reads it from a
// global table, as in math.flor.
func (s *script) libraryHint(missingKey string) string {
	hint := ""
	lua51.Resolve(s.lua.Tree(), func(use lua51.Use) {
		name, key, ok := lua51.FieldOfVariable(use.Node)
		if !ok || key != missingKey || hint != "" {
			return
		}
		if library, ok := s.lua.G.Global.RawGetString(name).(*lua.LTable); ok {
			hint = "; " + suggest.Hint(key, name+".", compile.Keys(library))
		}
	})
	return hint
}
