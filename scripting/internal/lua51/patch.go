package lua51

import (
	"slices"

	lua "github.com/yuin/gopher-lua"
	"github.com/yuin/gopher-lua/ast"
)

// site says what a syntax tree cannot about one of its nodes. The compiler
// copies a node's line to the instructions that it makes for it, so the mender
// gives such a node a negative line that names its site, and patch finds it there.
type site struct {
	line     int
	constant lua.LValue        // the node is a read of a global that stands for this value
	closes   bool              // the node is `not x`, and stands for closing the upvalues from x up
	operands []operand         // for error messages
	source   *ast.FunctionExpr // the node is this function, mended
}

type sites []site

// add returns the line to give a node that has that site.
func (ss *sites) add(s site) int {
	*ss = append(*ss, s)
	return -len(*ss)
}

func (ss *sites) at(line int) site {
	if line < 0 {
		return (*ss)[-line-1]
	}
	return site{line: line}
}

// protoInfo is what is known of a compiled function. It is kept as the
// function's last constant, so that it is collected with the function.
type protoInfo struct {
	source   *ast.FunctionExpr
	operands [][]operand // by instruction
	indexes  []int       // see frame.instruction
}

func infoOf(p *lua.FunctionProto) *protoInfo {
	if n := len(p.Constants); n > 0 {
		if box, ok := p.Constants[n-1].(*lua.LUserData); ok {
			if info, ok := box.Value.(*protoInfo); ok {
				return info
			}
		}
	}
	return &protoInfo{operands: make([][]operand, len(p.Code))}
}

// instruction has the library's layout: 6 bits of operation, 8 of A, and
// either 9 each of C and B or 18 of Bx.
type instruction uint32

const maxBx = 1<<18 - 1

func encode(op, a, bx int) uint32 { return uint32(op<<26 | a<<18 | bx) }

func (in instruction) op() int { return int(in >> 26) }
func (in instruction) a() int  { return int(in >> 18 & 0xff) }
func (in instruction) b() int  { return int(in & 0x1ff) }
func (in instruction) bx() int { return int(in & maxBx) }

// patch gives p and its inner functions their true lines and what their sites stand for.
func (ss *sites) patch(p *lua.FunctionProto) {
	const maxUpvalues = 255
	own := ss.at(p.LineDefined)
	if len(p.DbgUpvalues) > maxUpvalues {
		refuse(own.line, "the function uses more than %d outer locals, which is the limit; put them in a table", maxUpvalues)
	}
	p.LineDefined, p.LastLineDefined = own.line, ss.at(p.LastLineDefined).line
	p.NumUsedRegisters++ // a tail call loses the last one
	// The compiler leaves 15 KB of spare capacity in each function.
	p.Code, p.DbgSourcePositions, p.DbgCalls = slices.Clone(p.Code), slices.Clone(p.DbgSourcePositions), slices.Clone(p.DbgCalls)

	info := &protoInfo{source: own.source, operands: make([][]operand, len(p.Code))}
	pool := map[lua.LValue]int{}
	for pc, line := range p.DbgSourcePositions {
		at := ss.at(line)
		p.DbgSourcePositions[pc], info.operands[pc] = at.line, at.operands
		switch in := instruction(p.Code[pc]); {
		case in.op() == lua.OP_GETGLOBAL && at.constant != nil:
			p.Code[pc] = encode(lua.OP_LOADK, in.a(), intern(p, pool, at))
		case in.op() == lua.OP_NOT && at.closes:
			p.Code[pc] = encode(lua.OP_CLOSE, in.b(), 0)
		case in.op() == lua.OP_GETTABLEKS: // it allocates its key again for each call of an __index
			p.Code[pc] = encode(lua.OP_GETTABLE, in.a(), in.bx())
		}
	}
	p.Constants = append(p.Constants, &lua.LUserData{Value: info})
	for _, inner := range p.FunctionPrototypes {
		ss.patch(inner)
	}
}

// intern returns the index among p's constants of a site's value.
func intern(p *lua.FunctionProto, pool map[lua.LValue]int, at site) int {
	index, ok := pool[at.constant]
	if !ok {
		if index = len(p.Constants); index > maxBx {
			refuse(at.line, "the function has more than %d constants, which is the limit", maxBx)
		}
		pool[at.constant] = index
		p.Constants = append(p.Constants, at.constant)
	}
	return index
}
