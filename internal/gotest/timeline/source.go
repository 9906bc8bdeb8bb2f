package timeline

// The trace has a line for each operation, and the name of the function that was called
// there. That is enough to find the operation in the syntax tree, and so its operand's
// name. Each search returns nothing if the file is missing or has changed.

import (
	"cmp"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"slices"
	"strings"

	"github.com/contentionlab/contentionlab/internal/base/display"
	"github.com/contentionlab/contentionlab/internal/gotest/patch/protocol"
)

// The most characters that are shown of an expression, and of a line.
const (
	longestName = 40
	longestLine = 160
)

// sources holds the files that have been read, by their paths.
type sources map[string]*source

type source struct {
	lines     []string
	positions *token.FileSet
	syntax    *ast.File
}

func (all sources) file(path string) *source {
	if all[path] == nil {
		text, _ := os.ReadFile(path)
		file := &source{lines: strings.Split(string(text), "\n"), positions: token.NewFileSet()}
		// Given text, the parser returns a tree even after an error.
		file.syntax, _ = parser.ParseFile(file.positions, path, string(text), parser.SkipObjectResolution)
		all[path] = file
	}
	return all[path]
}

// text returns a line without its indentation.
func (all sources) text(at place) string {
	lines := all.file(at.file).lines
	if at.line < 1 || at.line > len(lines) {
		return ""
	}
	return display.Shorten(strings.TrimSpace(strings.ReplaceAll(lines[at.line-1], "\t", " ")), longestLine)
}

func (file *source) line(pos token.Pos) int { return file.positions.Position(pos).Line }

// around returns the nodes that cover a line, each before those within it.
func (all sources) around(at place) (*source, []ast.Node) {
	file := all.file(at.file)
	var nodes []ast.Node
	ast.Inspect(file.syntax, func(node ast.Node) bool {
		covers := node != nil && file.line(node.Pos()) <= at.line && at.line <= file.line(node.End())
		if covers {
			nodes = append(nodes, node)
		}
		return covers
	})
	return file, nodes
}

// spell returns an expression as the source has it, without an address operator or a conversion around that.
func spell(expr ast.Expr) string {
	for node := range ast.Preorder(expr) {
		if address, ok := node.(*ast.UnaryExpr); ok && address.Op == token.AND {
			expr = address.X
			break
		}
	}
	return display.Shorten(types.ExprString(expr), longestName)
}

// operand returns the source's name for the lock, channel or variable of a step, or "".
func (all sources) operand(s *step) string {
	file, nodes := all.around(s.place)
	var found []ast.Node
	operands := map[ast.Node]ast.Expr{}
	for _, node := range nodes {
		operand, pos := operandIn(node, s)
		if operand != nil && file.line(pos) == s.place.line {
			found = append(found, node)
			operands[node] = operand
		}
	}
	if len(found) == 0 {
		return ""
	}
	// Several on one line run in the order in which they end.
	slices.SortStableFunc(found, func(a, b ast.Node) int { return cmp.Compare(a.End(), b.End()) })
	return all.asCallerSees(spell(operands[found[s.earlierOnLine()%len(found)]]), s.stack)
}

// asCallerSees puts the caller's name in place of a helper's receiver. So a field that
// a wrapper's method calls "p.value" becomes "pool.size.value".
func (all sources) asCallerSees(name string, calls *stack) string {
	if len(calls.user) < 2 {
		return name
	}
	helper := all.helper(calls.user[0].place)
	if helper == nil || helper.Recv.NumFields() == 0 || len(helper.Recv.List[0].Names) == 0 {
		return name
	}
	field, isField := strings.CutPrefix(name, helper.Recv.List[0].Names[0].Name+".")
	file, nodes := all.around(calls.user[1].place)
	var receivers []ast.Expr
	for _, node := range nodes {
		method, ok := node.(*ast.SelectorExpr)
		if ok && method.Sel.Name == helper.Name.Name && file.line(method.Sel.Pos()) == calls.user[1].line {
			receivers = append(receivers, method.X)
		}
	}
	if !isField || len(receivers) != 1 {
		return name
	}
	return spell(receivers[0]) + "." + field
}

// earlierOnLine counts the same operations that the goroutine has just done on a step's line.
func (s *step) earlierOnLine() int {
	count := 0
	for earlier := s.previous; earlier != nil && earlier.place == s.place; earlier = earlier.previous {
		if earlier.kind == operation && earlier.stack.method() == s.stack.method() {
			count++
		}
	}
	return count
}

// operandIn returns the operand of a node that could be a step's operation, and the position that the compiler gives it.
func operandIn(node ast.Node, s *step) (ast.Expr, token.Pos) {
	sends := s.Op == protocol.OpSend || s.Op == protocol.OpTrySend
	receives := s.Op == protocol.OpReceive || s.Op == protocol.OpTryReceive
	switch node := node.(type) {
	case *ast.SendStmt:
		if sends {
			return node.Chan, node.Arrow
		}
	case *ast.UnaryExpr:
		if receives && node.Op == token.ARROW {
			return node.X, node.OpPos
		}
	case *ast.RangeStmt:
		if receives {
			return node.X, node.For
		}
	case *ast.CallExpr:
		return operandOfCall(node, s), node.Lparen
	}
	return nil, token.NoPos
}

func operandOfCall(call *ast.CallExpr, s *step) ast.Expr {
	var first ast.Expr
	if len(call.Args) > 0 {
		first = call.Args[0]
	}
	switch function := call.Fun.(type) {
	case *ast.Ident:
		if s.Op == protocol.OpClose && function.Name == "close" || s.Op == protocol.OpLen && function.Name == "len" {
			return first
		}
	case *ast.SelectorExpr:
		if function.Sel.Name != s.stack.method() {
			return nil
		}
		isMethod := strings.Count(shortName(s.stack.callee), ".") > 1
		switch {
		case isMethod:
			return function.X
		case s.atomic() || s.Op == protocol.OpContextErr:
			return first
		}
	}
	return nil
}

func (s *step) atomic() bool { return s.Op >= protocol.OpLoad && s.Op <= protocol.OpModify }

// A selectCase is one case of a select statement.
type selectCase struct {
	channel string
	sends   bool
	line    int
}

// selectAt returns the cases of the select that starts on a line or has a case there, in the order
// that the trace gives them, and the line of its default.
func (all sources) selectAt(at place) (cases []selectCase, defaultLine int) {
	file, nodes := all.around(at)
	var clauses []ast.Stmt
	for _, node := range nodes {
		if statement, ok := node.(*ast.SelectStmt); ok {
			clauses = statement.Body.List
		}
	}
	var receives []selectCase
	for _, clause := range clauses {
		line := file.line(clause.Pos())
		switch comm := clause.(*ast.CommClause).Comm.(type) {
		case nil:
			defaultLine = line
		case *ast.SendStmt:
			cases = append(cases, selectCase{spell(comm.Chan), true, line})
		default:
			receives = append(receives, selectCase{receivedChannel(comm), false, line})
		}
	}
	slices.Reverse(receives)
	return append(cases, receives...), defaultLine
}

func receivedChannel(statement ast.Stmt) string {
	for node := range ast.Preorder(statement) {
		if receive, ok := node.(*ast.UnaryExpr); ok && receive.Op == token.ARROW {
			return spell(receive.X)
		}
	}
	return ""
}

// assigned returns what a line assigns to, or "" unless that is one thing.
func (all sources) assigned(at place) string {
	file, nodes := all.around(at)
	var targets []ast.Expr
	for _, node := range nodes {
		if file.line(node.Pos()) != at.line {
			continue
		}
		switch node := node.(type) {
		case *ast.IncDecStmt:
			targets = append(targets, node.X)
		case *ast.AssignStmt:
			if node.Tok != token.DEFINE {
				targets = append(targets, node.Lhs...)
			}
		}
	}
	var names []string
	for _, target := range targets {
		if name := spell(target); name != "_" && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	if len(names) != 1 {
		return ""
	}
	return names[0]
}

// namesake returns the variable or field on a line that has the same last name as another, or "".
// For "p.items[i]" it may find "pool.items".
func (all sources) namesake(at place, other string) string {
	other, _, _ = strings.Cut(other, "[")
	name := other[strings.LastIndexAny(other, ".*")+1:]
	file, nodes := all.around(at)
	for _, node := range nodes {
		switch node := node.(type) {
		case *ast.SelectorExpr:
			if node.Sel.Name == name && file.line(node.Sel.Pos()) == at.line {
				return spell(node)
			}
		case *ast.Ident:
			if node.Name == name {
				return name
			}
		}
	}
	return ""
}

// mostHelperStatements is how long a function may be to count as a helper, whose
// line means little without its caller's. It allows for a lock, a deferred unlock and a return.
const mostHelperStatements = 3

// helper returns the function that a line is in, if it is short and has a name.
func (all sources) helper(at place) *ast.FuncDecl {
	_, nodes := all.around(at)
	var function *ast.FuncDecl
	for _, node := range nodes {
		switch node := node.(type) {
		case *ast.FuncLit:
			return nil
		case *ast.FuncDecl:
			function = node
		}
	}
	if function == nil {
		return nil
	}
	statements := 0
	for node := range ast.Preorder(function) {
		if block, ok := node.(*ast.BlockStmt); ok {
			statements += len(block.List)
		}
	}
	if statements > mostHelperStatements {
		return nil
	}
	return function
}

// loopAround returns the innermost for statement that holds all the given steps. If it finds none, it returns the last one's line.
func (all sources) loopAround(steps []*step) frame {
	for _, call := range steps[0].stack.user {
		file, nodes := all.around(call.place)
		for _, node := range slices.Backward(nodes) {
			_, isFor := node.(*ast.ForStmt)
			_, isRange := node.(*ast.RangeStmt)
			first, last := file.line(node.Pos()), file.line(node.End())
			inside := func(f frame) bool { return f.file == call.file && first <= f.line && f.line <= last }
			outside := func(s *step) bool { return !slices.ContainsFunc(s.stack.user, inside) }
			if (isFor || isRange) && !slices.ContainsFunc(steps, outside) {
				return frame{call.function, place{call.file, first}}
			}
		}
	}
	return frame{place: steps[0].place}
}
