package lua51

import (
	lua "github.com/yuin/gopher-lua"
)

// builtins are a library's functions, by their names in Lua. The Go function for
// string.rep is called stringRep, and so on; the Lua 5.1 manual says what each does.
type builtins map[string]lua.LGFunction

// openLibraries starts from empty globals, so a script has only what is named here.
func (s *State) openLibraries() {
	s.SetFuncs(s.G.Global, s.baseLibrary())
	s.SetGlobal("_G", s.G.Global)
	s.SetGlobal("_VERSION", lua.LString("Lua 5.1"))
	stringMeta := s.openString()
	s.openOperators(stringMeta)
	s.openLibrary("table", s.tableLibrary())
	s.openLibrary("os", osLibrary())
	s.openMath()
	s.openCoroutine()
}

// openLibrary makes a global table of functions, and returns it.
func (s *State) openLibrary(name string, funcs builtins) *lua.LTable {
	library := s.SetFuncs(s.CreateTable(0, len(funcs)), funcs)
	s.SetGlobal(name, library)
	return library
}
