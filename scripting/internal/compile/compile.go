// Package compile turns the Lua closures of actors and outcome functions into IR.
//
// A script's top level has already run when its actors are compiled, so most of
// what an actor mentions is known: outer variables, tables, helper functions,
// and which field a name means. Only integers and booleans that come from the
// state, from id or from a loop are not. The compiler is therefore a partial
// evaluator. It walks the syntax tree as an interpreter would, works out at once
// whatever is known, and emits an instruction for whatever is not. With
// local step = 3 at the top level,
//
//	local function add(s, n) s.x = s.x + 2 * n end
//	function(s) add(s, step) end
//
// becomes a load of s.x, an addition of 6 and a store. Each call is inlined, so
// no table, string or function is left at run time.
//
// A function goes through three phases:
//
//  1. Evaluation turns the tree into basic blocks, with a new register for every
//     result. Read value.go first, for what the compiler knows of an expression,
//     and then block.go, for how it follows one path at a time. stmt.go and
//     expr.go are the walk itself. The two hard parts are merge.go, for where
//     paths join, and carry.go, for what one turn of a loop leaves to the next.
//  2. simplify.go lays the blocks out, and removes needless jumps and computations.
//  3. allocate.go packs the registers.
//
// No phase adds, drops or reorders an access to the state, since those accesses
// are what a script is about. The one exception is a load that only served to
// name a cell, as in s.n:add(1); state.go explains it.
//
// What cannot be compiled is refused with an [Error]. docs/scripts.md lists what
// is accepted.
package compile

import (
	"fmt"

	lua "github.com/yuin/gopher-lua"
	"github.com/yuin/gopher-lua/ast"

	"github.com/contentionlab/contentionlab/scripting/internal/ir"
	"github.com/contentionlab/contentionlab/scripting/internal/outer"
)

// A Unit compiles the functions of one workload.
type Unit struct {
	Fields  *Fields
	Natives []ir.Native
	// Builtins names the library functions as a script spells them: "math.floor".
	Builtins map[*lua.LFunction]string
	// Library is the lab table, in which threads has no value before the run.
	Library *lua.LTable
	// Source returns the syntax tree of a closure.
	Source func(*lua.LFunction) (*ast.FunctionExpr, bool)
	// Locals are the names of the top level's variables, for suggestions.
	Locals []string

	// Constants are the outer values that the compiled code has relied on.
	Constants outer.Constants

	instructions int // emitted so far, against maxInstructions
	steps        int // taken so far, against maxSteps
	// assignedBy caches the result of assignedIn for each function, as a helper may be inlined many times.
	assignedBy map[*ast.FunctionExpr]assignments
}

// Actor compiles a function(s, id).
func (u *Unit) Actor(fn *lua.LFunction) (ir.Func, error) {
	c := u.newCompiler("an actor", fn)
	c.inline(c.fromLua(fn, "the actor"), []*value{instanceOf(u.Fields.State, ir.K(1)), integer(ir.R(ir.ID))})
	c.endPath(ir.Instr{Op: ir.Return})
	return c.assemble()
}

// Outcome compiles a function(s), and says which of its results are booleans.
func (u *Unit) Outcome(fn *lua.LFunction) (code ir.Func, bools []bool, err error) {
	c := u.newCompiler("outcome", fn)
	c.readOnly = true
	done := c.inlineBody(c.fromLua(fn, "outcome"), []*value{instanceOf(u.Fields.State, ir.K(1))})
	results := c.join(done)
	if len(results) == 0 {
		c.refuse("outcome returns nothing; return the values that make up the key")
	}
	for _, path := range done.edges {
		if len(path.results) < len(results) {
			c.refuse("value %d that outcome returns is missing on some path; return as many values on each", len(path.results)+1)
		}
	}
	var key []ir.Operand
	for i, result := range results {
		operand, isBool := c.keyPart(result, fmt.Sprintf("value %d that outcome returns", i+1))
		key = append(key, operand)
		bools = append(bools, isBool)
	}
	c.endPath(ir.Instr{Op: ir.Return, Args: key})
	code, err = c.assemble()
	return code, bools, err
}

// keyPart returns one of an outcome function's results. It may be an integer on
// some paths and a boolean on others, and then counts as an integer.
func (c *compiler) keyPart(result *value, role string) (part ir.Operand, isBool bool) {
	isBool = true
	merged := c.each(result, func(v *value) *value {
		if v.kind == kindBool {
			return integer(v.operand)
		}
		isBool = isBool && v.isNil() // a nil never gets as far as the key
		return integer(c.wantInteger(v, role))
	})
	return merged.operand, isBool
}

// A compiler holds the work in progress on one function.
type compiler struct {
	*Unit
	subject  string // what messages call the function
	readOnly bool   // the function may only read the state and compute

	blocks  []*block // in the order in which their code will be laid out
	block   *block   // the one being written, or nil where no path leads
	nextReg ir.Reg
	tags    map[identity]int64 // see merge.go
	// cellNames has the registers that were used to name a cell, not for their
	// values, each with the line of that use. See state.go.
	cellNames map[ir.Reg]int

	frame   *frame      // the innermost inlined call
	scope   *variable   // the innermost local
	mutable []*variable // the locals of all frames that some code assigns
	line    int

	callCount int // gives each inlined call its ID

	err *Error // the first refusal
}

func (u *Unit) newCompiler(subject string, fn *lua.LFunction) *compiler {
	c := &compiler{
		Unit:      u,
		subject:   subject,
		nextReg:   ir.ID + 1,
		tags:      map[identity]int64{},
		cellNames: map[ir.Reg]int{},
	}
	if !fn.IsG {
		c.line = fn.Proto.LineDefined
	}
	c.enter(&block{})
	return c
}

// assemble takes the blocks through the last two phases.
func (c *compiler) assemble() (ir.Func, error) {
	if c.err != nil {
		return ir.Func{}, c.err
	}
	code := layOut(c.blocks)
	c.traceCellNames(code)
	code = simplify(code, int(c.nextReg), c.cellNames)
	if err := c.checkCellNames(code); err != nil {
		return ir.Func{}, err
	}
	fn, ok := allocate(code, int(c.nextReg))
	if !ok {
		return ir.Func{}, &Error{Line: c.line, Message: c.tooLarge(stepsLimit)}
	}
	return fn, nil
}

// goToLine makes a node's line the current one, and returns the line before.
// gopher-lua's parser leaves some nodes without a line, and those keep their parent's.
func (c *compiler) goToLine(node ast.PositionHolder) (before int) {
	before = c.line
	if node.Line() > 0 {
		c.line = node.Line()
	}
	return before
}
