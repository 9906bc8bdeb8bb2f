// Package compile turns the Lua closures of actors and outcome functions into IR.
//
// It interprets a function's syntax tree abstractly. What is known before the
// run (outer variables, tables, helper functions, which field is meant) is
// worked out at once; what is not becomes an instruction that writes a new
// register. Where paths join, differing values move into a common register.
// The graph of blocks is then simplified, and its registers are packed.
package compile

import (
	"fmt"

	lua "github.com/yuin/gopher-lua"
	"github.com/yuin/gopher-lua/ast"

	"github.com/contentionlab/contentionlab/scripting/internal/ir"
	"github.com/contentionlab/contentionlab/scripting/internal/outer"
)

// Helpers are inlined, so a short script can ask for any amount of code.
const (
	maxCode  = 1 << 19 // instructions in a workload
	maxSteps = 1 << 24 // the compiler's own work, which bounds its time
	maxDepth = 200     // helper calls within one another
)

// An Error says why a function cannot be compiled.
type Error struct {
	Line    int
	Message string
}

func (e *Error) Error() string { return fmt.Sprintf("line %d: %s", e.Line, e.Message) }

// A Unit compiles the functions of one workload.
type Unit struct {
	Fields  *Fields
	Natives []ir.Native
	// Builtins names the library functions as a script spells them: "math.floor".
	Builtins map[*lua.LFunction]string
	// Source returns the syntax tree of a closure.
	Source func(*lua.LFunction) (*ast.FunctionExpr, bool)
	// Locals are the names of the top level's variables, for suggestions.
	Locals []string

	// Constants are the outer values that the compiled code has relied on.
	Constants outer.Constants

	code, steps int
	assigned    map[*ast.FunctionExpr]names
}

// Actor compiles a function(s, id).
func (u *Unit) Actor(fn *lua.LFunction) (ir.Func, error) {
	c := u.start("an actor", fn)
	c.inline(c.outer(fn, "the actor"), []*value{stateValue, integer(ir.R(ir.ID))})
	c.finish(ir.Instr{Op: ir.Return})
	return c.assemble()
}

// Outcome compiles a function(s), and says which of its results are booleans.
func (u *Unit) Outcome(fn *lua.LFunction) (code ir.Func, bools []bool, err error) {
	c := u.start("outcome", fn)
	c.readOnly = true
	results := c.inline(c.outer(fn, "outcome"), []*value{stateValue})
	if len(results) == 0 {
		c.refuse("outcome returns nothing; return the values that make up the key")
	}
	args := make([]ir.Operand, len(results))
	for i, result := range results {
		key := c.each(result, func(v *value) *value {
			if v.kind == kindBool {
				return v
			}
			return integer(c.integer(v, fmt.Sprintf("value %d that outcome returns (on every path)", i+1)))
		})
		bools = append(bools, key.kind == kindBool)
		args[i] = c.each(key, func(v *value) *value { return integer(v.operand) }).operand
	}
	c.finish(ir.Instr{Op: ir.Return, Args: args})
	code, err = c.assemble()
	return code, bools, err
}

// A compiler holds the work in progress on one function.
type compiler struct {
	*Unit
	subject  string // for messages
	readOnly bool

	blocks []*block // in the order of their code
	block  *block   // being written; nil where no path leads
	regs   ir.Reg
	// aliases has the loads that turned out to name a cell, not to read it: by
	// register, the line that showed it.
	aliases map[ir.Reg]int

	frame   *frame
	scope   *variable
	mutable []*variable // the variables in scope that something assigns
	line    int
	err     error
}

func (u *Unit) start(subject string, fn *lua.LFunction) *compiler {
	c := &compiler{Unit: u, subject: subject, regs: ir.ID + 1, aliases: map[ir.Reg]int{}}
	if !fn.IsG {
		c.line = fn.Proto.LineDefined
	}
	c.enter(&block{})
	return c
}

// refuse records an error and ends the path, after which nothing more is
// compiled. Code that no path reaches is never refused.
func (c *compiler) refuse(format string, args ...any) *value {
	if c.block == nil {
		return nilValue
	}
	message := fmt.Sprintf(format, args...)
	if c.frame != nil && c.frame.caller != nil && c.frame.callLine != c.line {
		message += fmt.Sprintf(" (in a helper called on line %d)", c.frame.callLine)
	}
	c.err, c.block = &Error{Line: c.line, Message: message}, nil
	return nilValue
}

const tooLarge = "%s is too large to compile once its helpers are inlined: past the limit of %s; " +
	"call helpers from a loop instead of many times over"

// spend counts work against the limits, and reports whether to go on.
func (c *compiler) spend(steps int) bool {
	c.steps += steps
	switch {
	case c.code > maxCode:
		c.refuse(tooLarge, c.subject, "524,288 instructions")
	case c.steps > maxSteps:
		c.refuse(tooLarge, c.subject, "16,777,216 compiler steps")
	}
	return c.block != nil
}

// at makes a node's line the current one, and returns the line before.
func (c *compiler) at(node ast.PositionHolder) int {
	before := c.line
	if node.Line() > 0 {
		c.line = node.Line()
	}
	return before
}
