package compile

import (
	"cmp"
	"fmt"
	"slices"

	lua "github.com/yuin/gopher-lua"
	"github.com/yuin/gopher-lua/ast"
)

// Writes are the outer variables that a script's hooks assign, themselves or
// through the functions that they name. Constants.Verify catches the rest.
type Writes struct {
	source  func(*lua.LFunction) (*ast.FunctionExpr, bool)
	scanned map[*lua.LFunction]bool
	first   map[outerVariable]write
}

type write struct {
	hook string
	line int
}

// NewWrites returns an empty set. source is as in Unit.
func NewWrites(source func(*lua.LFunction) (*ast.FunctionExpr, bool)) *Writes {
	return &Writes{source, map[*lua.LFunction]bool{}, map[outerVariable]write{}}
}

// Add finds the assignments of a hook. A value that is no function has none.
func (w *Writes) Add(hook string, fn lua.LValue) {
	for todo := []lua.LValue{fn}; len(todo) > 0; todo = todo[1:] {
		closure, ok := todo[0].(*lua.LFunction)
		if !ok || w.scanned[closure] {
			continue
		}
		w.scanned[closure] = true
		tree, ok := w.source(closure)
		if !ok {
			continue
		}
		for _, use := range slices.Backward(outerUses(closure, tree)) {
			if todo = append(todo, use.value); use.Free && use.Assigned {
				v := outerOf(closure, use.Node.(*ast.IdentExpr).Value)
				w.first[v] = cmp.Or(w.first[v], write{hook, use.Node.Line()})
			}
		}
	}
}

// Check refuses compiled code that reads one of the variables.
func (w *Writes) Check(k *Constants) error {
	for _, r := range k.variables {
		if by, ok := w.first[r.outerVariable]; ok {
			return &Error{Line: r.line, Message: fmt.Sprintf(
				"%s is compiled into this line as a constant, but %s assigns it on line %d; keep what changes in state (s.%[1]s)",
				r.name, by.hook, by.line)}
		}
	}
	return nil
}
