package patch

import (
	"bytes"
	"fmt"
	"go/ast"
	"go/types"
	"strings"
)

// An edit changes a file at a place that it finds by syntax. It fails if there is no such place.
type edit func(*source) error

// onEntry puts a statement at the start of each named function.
func onEntry(statement string, functions ...string) edit {
	return func(s *source) error {
		for _, name := range functions {
			function, err := s.function(name)
			if err != nil {
				return err
			}
			s.insert(function.Body.Lbrace+1, " "+statement+";")
		}
		return nil
	}
}

// onExit puts a statement at the end of a function, before its last return if it has one there.
func onExit(statement, name string) edit {
	return func(s *source) error {
		function, err := s.function(name)
		if err != nil {
			return err
		}
		at := function.Body.Rbrace
		for _, outermost := range function.Body.List {
			if _, ok := outermost.(*ast.ReturnStmt); ok {
				at = outermost.Pos()
			}
		}
		s.insert(at, statement+"; ")
		return nil
	}
}

// atCalls replaces each call of callee in a function. In the replacement, $call
// stands for the whole call and $args for its arguments.
func atCalls(name, callee, replacement string) edit {
	return func(s *source) error {
		function, err := s.function(name)
		if err != nil {
			return err
		}
		found := calls(function, callee)
		if len(found) == 0 {
			return fmt.Errorf("%s in %s does not call %s", name, s.path, callee)
		}
		for _, call := range found {
			var arguments []string
			for _, argument := range call.Args {
				arguments = append(arguments, s.textOf(argument))
			}
			parts := strings.NewReplacer("$call", s.textOf(call), "$args", strings.Join(arguments, ", "))
			s.replace(call.Pos(), call.End(), parts.Replace(replacement))
		}
		return nil
	}
}

// atExpression replaces an expression wherever a function has it. In the replacement, $ stands for the expression.
func atExpression(name, expression, replacement string) edit {
	return func(s *source) error {
		function, err := s.function(name)
		if err != nil {
			return err
		}
		before := len(s.changes)
		ast.Inspect(function.Body, func(node ast.Node) bool {
			if e, ok := node.(ast.Expr); ok && types.ExprString(e) == expression {
				s.replace(e.Pos(), e.End(), strings.ReplaceAll(replacement, "$", expression))
			}
			return true
		})
		if len(s.changes) == before {
			return fmt.Errorf("%s in %s does not use %s", name, s.path, expression)
		}
		return nil
	}
}

// ifPresent makes an edit only in a Go version that has the function.
func ifPresent(name string, e edit) edit {
	return func(s *source) error {
		if _, err := s.function(name); err != nil {
			return nil //nolint:nilerr // The function's absence is no error.
		}
		return e(s)
	}
}

// addField adds a field at the end of a struct, where it moves none that assembly code knows.
func addField(typeName, field string) edit {
	return func(s *source) error {
		for node := range ast.Preorder(s.syntax) {
			declared, ok := node.(*ast.TypeSpec)
			if !ok || declared.Name.Name != typeName {
				continue
			}
			if structure, ok := declared.Type.(*ast.StructType); ok {
				s.insert(structure.Fields.Closing, field+" ")
				return nil
			}
		}
		return fmt.Errorf("%s has no struct %s", s.path, typeName)
	}
}

// relink gives a function of the runtime another name for the linker. The runtime still
// calls it, while libraries that link to the old name get the scheduler's function.
func relink(name string) edit {
	return func(s *source) error {
		directives := s.linkDirectives(name)
		if len(directives) != 1 {
			return fmt.Errorf("%s has no go:linkname for %s", s.path, name)
		}
		s.replace(directives[0].Pos(), directives[0].End(), "//go:linkname "+name+" runtime.labTrue_"+name)
		return nil
	}
}

// relinkAssembly is the other half of relink, for a function that an assembly file defines under a symbol.
func relinkAssembly(symbol, name string) edit {
	return func(s *source) error {
		start := bytes.Index(s.text, []byte("TEXT "+symbol))
		if start < 0 {
			return fmt.Errorf("%s does not define %s", s.path, symbol)
		}
		s.changes = append(s.changes, change{start, start + len("TEXT "+symbol), "TEXT runtime·labTrue_" + name})
		return nil
	}
}
