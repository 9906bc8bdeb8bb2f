package vm

import (
	"unsafe"

	"github.com/contentionlab/contentionlab/scripting/internal/ir"
)

// The VM's own operations, beyond the IR's.
const (
	repeat        ir.Op = ir.Return + 1 + iota // a whole counted loop of increments; scalar only
	mask                                       // Mod by a power of two
	loadOrdered                                // of a fixed cell
	loadOrderedAt                              // of any other
	storeOrdered

	lockBriefly // of a brief section, each followed by its unlock; scalar only
	unlockBriefly
	rLockBriefly
	rUnlockBriefly

	branch // also for Jump. Its comparison is never Gt or Ge
	loopLe // Add to a counter, then branch on it; scalar only
)

// An operand is a column of words: a constant, a register or a cell.
type operand struct {
	at   unsafe.Pointer
	mask uintptr // of a state's offset. Cells have one word for each state, the others only for a span
}

func (o *operand) word() *int64 { return (*int64)(o.at) }

func (o *operand) of(state int) *int64 { return (*int64)(unsafe.Add(o.at, uintptr(state)*word&o.mask)) }

func (o *operand) column(from, n int) []int64 { return column(unsafe.Pointer(o.of(from)), n) }

// An instr is a draft bound to the addresses of one thread. Those of a function lie in order in one slice.
type instr struct {
	op      ir.Op
	cond    ir.Cond
	shared  bool  // it touches the state
	waits   bool  // it is in a wait loop
	fuel    int32 // what taking its jump burns
	to      *instr
	d, a, b operand

	index, ok operand
	place     place
	cells     uint64 // in the field
	field     *ir.Field
	args      []operand
	increment *increment
	source    *ir.Instr
}

func (in *instr) next() *instr { return (*instr)(unsafe.Add(unsafe.Pointer(in), unsafe.Sizeof(*in))) }

// has reports whether an index is within the instruction's field.
func (in *instr) has(index int64) bool { return uint64(index-1) < in.cells }

// A linker binds the functions of one set.
type linker struct {
	program   *ir.Program
	memory    *memory
	width     int  // the most states in a span; a power of two
	crowded   bool // more threads than CPUs
	constants map[int64]unsafe.Pointer
}

// A binding is a function and its registers, on the way to being code.
type binding struct {
	*linker
	fuser
	registers unsafe.Pointer
}

func (l *linker) bind(f *ir.Func, oneStep func(field int) bool) *binding {
	return &binding{l, fuser{fields: l.program.Fields, f: f, oneStep: oneStep}, allocate(uintptr(f.Regs * l.width * word))}
}

func (b *binding) operand(o ir.Operand) operand {
	mask := uintptr(b.width-1) * word
	if o.IsReg {
		return operand{unsafe.Add(b.registers, int(o.Reg)*b.width*word), mask}
	}
	at := b.constants[o.Const]
	if at == nil {
		at = allocate(uintptr(b.width * word))
		fill(column(at, b.width), o.Const)
		b.constants[o.Const] = at
	}
	return operand{at, mask}
}

func (l *linker) cellOperand(c ir.Cell) operand {
	return operand{l.memory.places[c.Field].cell(c.Index, 0), ^uintptr(0)}
}

func (b *binding) value(v value) operand {
	if v.isCell {
		return b.cellOperand(v.cell)
	}
	return b.operand(v.Operand)
}

// code links the function for a thread, and returns it with the drafts that it came from.
func (b *binding) code(id int64) ([]instr, []draft) {
	fill(column(b.operand(ir.R(ir.ID)).at, b.width), id)
	drafts, starts := b.drafts()
	waits := waitLoops(b.f)
	code := make([]instr, len(drafts)+1) // so that next never points past the slice
	for i, d := range drafts {
		in := &code[i]
		*in = b.instr(d)
		in.waits = waits[d.pc]
		if !jumps(d.op) {
			continue
		}
		target := starts[d.source.Target]
		if d.op == ir.Jump && drafts[target].op == ir.Return {
			in.op = ir.Return
		}
		in.to = &code[target]
		if in.waits = in.waits && !counts(b.f, d.pc); target <= i {
			in.fuel = 1
			if in.waits && b.crowded { // whoever it waits for may need this CPU
				in.fuel = tank / 64
			}
		}
	}
	return code, drafts
}

func (b *binding) instr(d draft) instr {
	source := d.source
	in := instr{
		op: d.op, cond: source.Cond, d: b.value(d.d), a: b.value(d.a), b: b.value(d.b), source: source,
		shared: d.op.HasCell() || d.op == ir.Call || d.d.isCell || d.a.isCell || d.b.isCell,
	}
	for _, arg := range source.Args {
		in.args = append(in.args, b.operand(arg))
	}
	if d.op.HasCell() {
		in.index, in.place, in.field = b.operand(source.Index), b.memory.places[source.Field], &b.memory.fields[source.Field]
		in.cells = uint64(in.field.Len)
	}
	if d.op.HasOK() {
		in.ok = b.operand(ir.R(source.OK))
	}
	switch c, fixed := fixedCell(b.fields, source); {
	case d.op == ir.Load && fixed:
		in.op, in.a = loadOrdered, b.cellOperand(c)
	case d.op == ir.Load && source.Order != ir.Unordered:
		in.op = loadOrderedAt
	case d.op == ir.Store && source.Order != ir.Unordered:
		in.op = storeOrdered
	}
	if k := d.b.Const; d.op == ir.Mod && k > 0 && k&(k-1) == 0 {
		in.op, in.b = mask, b.operand(ir.K(k-1))
	}
	if jumps(d.op) {
		if d.op == ir.Jump {
			in.cond, in.b = ir.Eq, in.a
		}
		if in.cond == ir.Gt || in.cond == ir.Ge {
			in.a, in.b, in.cond = in.b, in.a, in.cond^ir.Ne
		}
		in.op = branch
	}
	return in
}
