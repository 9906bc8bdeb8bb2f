package patch

import (
	"fmt"
	"go/ast"
	"strings"
)

// atomicOps gives the scheduler's name for each operation of sync/atomic.
var atomicOps = map[string]string{
	"Load": "OpLoad", "Store": "OpStore", "Swap": "OpSwap", "CompareAndSwap": "OpCompareAndSwap",
	"Add": "OpModify", "And": "OpModify", "Or": "OpModify",
}

// atomicKinds gives the scheduler's name for each type of sync/atomic.
var atomicKinds = map[string]string{
	"Bool": "BoolValue", "Int32": "Int32Value", "Uint32": "Uint32Value", "Int64": "Int64Value", "Uint64": "Uint64Value",
	"Uintptr": "Uint64Value", "Pointer": "PointerValue", "Value": "InterfaceValue",
}

func atomicPoint(operation, typeName, object string) (string, bool) {
	op, isOp := atomicOps[operation]
	kind, isKind := atomicKinds[typeName]
	const format = "labruntime.LabPoint(labruntime.%s, labunsafe.Pointer(%s), int64(labruntime.%s))"
	return fmt.Sprintf(format, op, object, kind), isOp && isKind
}

// atomicMethods puts a point at the start of each method of the atomic types.
func atomicMethods(s *source) error {
	for _, method := range s.functions() {
		typeName, operation, isMethod := strings.Cut(qualifiedName(method), ".")
		if !isMethod || !ast.IsExported(typeName) {
			continue
		}
		statement, known := atomicPoint(operation, typeName, method.Recv.List[0].Names[0].Name)
		if !known {
			return fmt.Errorf("%s has a new method, %s.%s", s.path, typeName, operation)
		}
		s.insert(method.Body.Lbrace+1, " "+statement+";")
	}
	return nil
}

// atomicFunctions puts a point before each function of sync/atomic.
//
// Those are written in assembly, and under the race detector they are in another package.
// So the code stays where it is, under its name for the linker. In Go, that name goes to a
// new function with a body, and the body calls the old code through a new declaration.
func atomicFunctions(s *source) error {
	var added strings.Builder
	for _, function := range s.functions() {
		name := function.Name.Name
		var arguments []string
		for _, parameter := range function.Type.Params.List {
			for _, argument := range parameter.Names {
				arguments = append(arguments, argument.Name)
			}
		}
		statement, known := "", false
		for operation := range atomicOps {
			typeName, matches := strings.CutPrefix(name, operation)
			if matches {
				statement, known = atomicPoint(operation, typeName, arguments[0])
			}
		}
		if !known || function.Body != nil {
			return fmt.Errorf("%s has a new function, %s", s.path, name)
		}

		// The old declaration keeps its directives, such as go:noescape, and takes the new name.
		s.insert(function.Name.Pos(), "labTrue")
		for _, comment := range s.linkDirectives(name) {
			s.replace(comment.Pos(), comment.End(), "//") // A name may have only one.
		}
		signature := string(s.text[s.positions.Offset(function.Name.End()):s.positions.Offset(function.End())])
		call := fmt.Sprintf("labTrue%s(%s)", name, strings.Join(arguments, ", "))
		if function.Type.Results != nil {
			call = "return " + call
		}
		fmt.Fprintf(&added, "//go:linkname labTrue%[1]s sync/atomic.%[1]s\n", name)
		fmt.Fprintf(&added, "//go:linkname %[1]s sync/atomic.lab%[1]s\n", name)
		fmt.Fprintf(&added, "func %s%s { %s; %s }\n", name, signature, statement, call)
	}
	s.insert(s.syntax.FileEnd, "\n"+added.String())
	return nil
}
