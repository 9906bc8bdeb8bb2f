package lua51

import (
	"slices"

	lua "github.com/yuin/gopher-lua"
	"github.com/yuin/gopher-lua/ast"
)

// The rewriter has things to say about a node that a syntax tree cannot hold. The
// only part of a node that gopher-lua's compiler carries into the bytecode is its
// line, which it copies to each instruction that it makes for the node.
//
// So the rewriter writes a note, and gives the node a tag in place of its line: a
// negative number that identifies the note. After compiling, patch looks at every
// instruction's line. Where it finds a tag, it does what the note says and puts
// the true line back. No tag outlives patch.

// note is what the rewriter has to say about one node.
type note struct {
	// line is the node's true line.
	line int

	// constant, if not nil, is the value that the node stands for. The node is a
	// read of a global.
	constant lua.LValue

	// closesUpvalues is set if the node is "not x" and stands for closing the
	// upvalues of x and of all later locals.
	closesUpvalues bool

	// operands name the node's operands, for error messages.
	operands []operand

	// source, if not nil, is the function of which the node is the copy.
	source *ast.FunctionExpr
}

// notes holds a script's notes. Tag -1 is the first.
type notes []note

// add keeps a note, and returns the tag to give its node as a line.
func (ns *notes) add(n note) (tag int) {
	*ns = append(*ns, n)
	return -len(*ns)
}

// at returns the note for a tag. For an ordinary line, the note says only that line.
func (ns *notes) at(lineOrTag int) note {
	if lineOrTag < 0 {
		return (*ns)[-lineOrTag-1]
	}
	return note{line: lineOrTag}
}

// patch carries out the notes on a compiled function and on those inside it.
func (ns *notes) patch(proto *lua.FunctionProto) {
	functionNote := ns.at(proto.LineDefined)
	proto.LineDefined = functionNote.line
	proto.LastLineDefined = ns.at(proto.LastLineDefined).line

	// Trap: the compiler counts upvalues in a byte, and lets it overflow.
	const maxUpvalues = 255
	if len(proto.DbgUpvalues) > maxUpvalues {
		refuse(functionNote.line, "the function uses more than %d outer locals, which is the limit; put them in a table", maxUpvalues)
	}

	// Trap: a tail call loses the callee's last register, so it gets a spare one.
	//
	//	local function f(a, ...) return arg end local function g() return f(1, 2) end return g().n  --> an error
	proto.NumUsedRegisters++

	// The compiler leaves 15 KB of spare capacity in each function.
	proto.Code = slices.Clone(proto.Code)
	proto.DbgSourcePositions = slices.Clone(proto.DbgSourcePositions)
	proto.DbgCalls = slices.Clone(proto.DbgCalls)

	info := &functionInfo{source: functionNote.source, operands: make([][]operand, len(proto.Code))}
	pool := constantPool{proto: proto, indexes: map[lua.LValue]int{}}
	for pc, lineOrTag := range proto.DbgSourcePositions {
		n := ns.at(lineOrTag)
		proto.DbgSourcePositions[pc] = n.line
		info.operands[pc] = n.operands
		proto.Code[pc] = uint32(patchInstruction(instruction(proto.Code[pc]), n, pool))
	}
	proto.Constants = append(proto.Constants, &lua.LUserData{Value: info})

	for _, inner := range proto.FunctionPrototypes {
		ns.patch(inner)
	}
}

// patchInstruction returns the instruction to run in place of one that has that note.
func patchInstruction(instr instruction, n note, pool constantPool) instruction {
	switch {
	case instr.op() == lua.OP_GETGLOBAL && n.constant != nil:
		return newInstruction(lua.OP_LOADK, instr.a(), pool.add(n.line, n.constant))
	case instr.op() == lua.OP_NOT && n.closesUpvalues:
		return newInstruction(lua.OP_CLOSE, instr.b(), 0)
	case instr.op() == lua.OP_GETTABLEKS:
		// The general form means the same, and is quicker for a hook's s.field:
		// this one allocates its key again for each call of an __index.
		return newInstruction(lua.OP_GETTABLE, instr.a(), instr.bx())
	}
	return instr
}

// constantPool adds constants to a compiled function, each value once.
type constantPool struct {
	proto   *lua.FunctionProto
	indexes map[lua.LValue]int
}

// add returns the index of a constant that is used at that line.
func (p constantPool) add(line int, value lua.LValue) int {
	if index, ok := p.indexes[value]; ok {
		return index
	}
	index := len(p.proto.Constants)
	if index > maxBx {
		refuse(line, "the function has more than %d constants, which is the limit", maxBx)
	}
	p.indexes[value] = index
	p.proto.Constants = append(p.proto.Constants, value)
	return index
}

// functionInfo is what remains of the notes once a function is patched. It is
// kept as the function's last constant, so that it is collected with the function.
type functionInfo struct {
	source   *ast.FunctionExpr // nil for the top level of a script
	operands [][]operand       // for each instruction
	indexes  []int             // 0, 1, 2 and so on, for frame.programCounter
}

// infoOf returns an empty functionInfo for a function that patch has not seen.
func infoOf(proto *lua.FunctionProto) *functionInfo {
	if last := len(proto.Constants) - 1; last >= 0 {
		if info, ok := userDataValue[*functionInfo](proto.Constants[last]); ok {
			return info
		}
	}
	return &functionInfo{operands: make([][]operand, len(proto.Code))}
}

// instruction is a word of gopher-lua's bytecode, whose accessors it does not
// export. From the top, it has 6 bits of opcode, 8 of A, 9 of C and 9 of B. Bx is
// C and B together.
type instruction uint32

const (
	opShift = 26
	aShift  = 18
	maxA    = 1<<8 - 1
	maxB    = 1<<9 - 1
	maxBx   = 1<<18 - 1
)

func newInstruction(op, a, bx int) instruction { return instruction(op<<opShift | a<<aShift | bx) }

func (instr instruction) op() int { return int(instr >> opShift) }
func (instr instruction) a() int  { return int(instr >> aShift & maxA) }
func (instr instruction) b() int  { return int(instr & maxB) }
func (instr instruction) bx() int { return int(instr & maxBx) }
