package lua51

import (
	lua "github.com/yuin/gopher-lua"
	"github.com/yuin/gopher-lua/ast"
)

// The rewriter.
//
// The problem: gopher-lua's compiler makes wrong bytecode for some ordinary Lua,
// and some of its instructions compute wrong answers. We can change neither.
//
// The idea: Lua can say the same thing in several ways, and gopher-lua gets the
// plainest right. So before a script is compiled, the rewriter copies its syntax
// tree, and puts a safe form in the place of each unsafe one. For example:
//
//	a, b = b, a    becomes   do local v0, v1 = b, a; b = v1; a = v0 end
//	x % y          becomes   mod(x, y), where mod is a Go function
//	break          becomes   do <close the loop's upvalues>; break end
//
// No syntax tree can name a Go function or close upvalues, so for those the
// rewriter emits a placeholder with a note attached. After compiling, patch.go
// finds the placeholder's instruction and replaces it.
//
// The invariants:
//   - In Lua 5.1 the copy means the same as the original, and has the same lines.
//   - The original is never changed, because actors are compiled from it. That is
//     also why every node with children is copied, safe or not: gopher-lua's
//     compiler changes the tree that it is given.
//   - The names that the rewriter makes up have parentheses, as in "(loop)", so
//     no script can spell or shadow them.
//
// rewrite_stmt.go, rewrite_expr.go and rewrite_table.go have the rules, each with
// the trap that it avoids. TestRandomPrograms compares the whole with lua5.1.

// Past these limits gopher-lua's compiler takes gigabytes or makes wrong jumps.
// It keeps a jump's label, and later its distance, in a field that holds 131,071.
const (
	maxFunctions = 10000 // in a script; each takes 15 KB while it is compiled
	maxBranches  = 30000 // in a function; each takes up to 4 labels
	maxLoopNodes = 25000 // in a loop; each makes up to 5 instructions to jump over

	tooLongMessage = "the control structure is past the limit on length; move parts of it into functions"
)

// rewriter copies one script's syntax tree. Its methods take nodes of the
// original and return nodes of the copy, unless they say otherwise.
type rewriter struct {
	scopes[*functionState]

	operators   *operators
	rewriteCall func(*ast.FuncCallExpr) *ast.FuncCallExpr // Options.Rewrite
	notes       notes

	functions     int // how many have been copied
	exprDepth     int // how many expressions are around the current one
	operatorDepth int // how many of those were replaced by calls
}

// functionState is what the rewriter counts in the function that it is copying.
type functionState struct {
	constants map[lua.LValue]bool // those that gopher-lua's compiler will see
	branches  int
	nodes     int
	loopDepth int // how many loops are around the current statement
}

func newRewriter(s *State) *rewriter {
	r := &rewriter{operators: &s.operators, rewriteCall: s.opts.Rewrite}
	r.function = newFunctionState()
	return r
}

func newFunctionState() *functionState {
	return &functionState{constants: map[lua.LValue]bool{}}
}

// variableKind says what a name refers to at the current place.
func (r *rewriter) variableKind(name string) operandKind {
	owner, declared := r.owner(name)
	switch {
	case !declared:
		return globalOperand
	case owner == r.function:
		return localOperand
	}
	return upvalueOperand
}

// countBranch counts a node for which the compiler makes jump labels.
func (r *rewriter) countBranch(line int) {
	r.function.branches++
	if r.function.branches > maxBranches {
		refuse(line, "the function has more than %d branches, which is the limit; split it", maxBranches)
	}
}

// The functions below make nodes for the copy.

// atLine sets a node's line, and returns the node.
func atLine[N ast.PositionHolder](line int, node N) N {
	node.SetLine(line)
	return node
}

func newName(line int, name string) ast.Expr {
	return atLine(line, &ast.IdentExpr{Value: name})
}

func newLocal(line int, names []string, values ...ast.Expr) ast.Stmt {
	return atLine(line, &ast.LocalAssignStmt{Names: names, Exprs: values})
}

func newAssign(line int, target, value ast.Expr) ast.Stmt {
	return atLine(line, &ast.AssignStmt{Lhs: []ast.Expr{target}, Rhs: []ast.Expr{value}})
}

func newDo(line int, stmts ...ast.Stmt) ast.Stmt {
	return atLine(line, &ast.DoBlockStmt{Stmts: stmts})
}

func newBreak(line int) ast.Stmt { return atLine(line, &ast.BreakStmt{}) }

// oneValue cuts an expression of the copy down to its first value, as parentheses
// do. It changes the node, and returns it.
func oneValue(expr ast.Expr) ast.Expr {
	switch e := expr.(type) {
	case *ast.FuncCallExpr:
		e.AdjustRet = true
	case *ast.Comma3Expr:
		e.AdjustRet = true
	}
	return expr
}
