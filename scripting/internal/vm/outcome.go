package vm

import (
	"slices"

	"github.com/contentionlab/contentionlab/internal/base/cpu"
	"github.com/contentionlab/contentionlab/internal/engine"
	"github.com/contentionlab/contentionlab/scripting/internal/ir"
)

// An outcomeReader works out the outcomes of finished cycles, for one worker. Most
// outcomes are just some cells, whose columns go straight to the tally. For any
// other it runs the outcome function, which leaves the key in columns of registers.
type outcomeReader struct {
	key     []operand
	columns [][]int64 // scratch: the key's values in some states
	threads []*thread // the one that runs the function, or none
	worker  worker
	_       cpu.Pad
}

// undisturbed is the schedule of the outcome function, which races with nothing.
var undisturbed engine.Schedule

func (o *outcomeReader) prepare(r *runner) {
	o.worker.workers = 1
	if cells, ok := keyCells(r.program); ok {
		for _, c := range cells {
			o.key = append(o.key, r.cellOperand(c))
		}
	} else {
		f, registers := gatherKey(r.program.Outcome)
		lf := r.link(f, 0, nil) // it stores nothing, so nothing asks to join a load and a store
		o.threads = []*thread{r.newColumnThread(lf)}
		for _, reg := range registers {
			o.key = append(o.key, lf.operand(ir.R(reg)))
		}
	}
	// The spare room keeps other workers' data off the scratch's cache lines.
	o.columns = make([][]int64, len(o.key), len(o.key)+cpu.Line/wordSize)
}

func (o *outcomeReader) tally(from, to int, t *engine.Tally) error {
	for end := to; from < to; from = end {
		if o.threads != nil {
			// Registers hold one span, which must not cross a multiple of their width.
			width := o.threads[0].width
			end = min(to, from&^(width-1)+width)
			if err := o.worker.race(o.threads, from, end, width, &undisturbed, engine.Pacer{}); err != nil {
				return engine.CheckFailure(err)
			}
		}
		for i := range o.key {
			o.columns[i] = o.key[i].column(from, end-from)
		}
		t.AddColumns(o.columns, from, end-from)
	}
	return nil
}

// keyCells returns the cells that an outcome function returns, if it does nothing else.
func keyCells(p *ir.Program) ([]ir.Cell, bool) {
	loaded := map[ir.Operand]ir.Cell{}
	for _, in := range p.Outcome.Code {
		if c, ok := fixedCell(p.Fields, &in); ok && in.Op == ir.Load {
			loaded[ir.R(in.Dst)] = c
			continue
		}
		var cells []ir.Cell
		for _, arg := range in.Args {
			if c, ok := loaded[arg]; ok {
				cells = append(cells, c)
			}
		}
		return cells, in.Op == ir.Return && len(cells) == len(in.Args)
	}
	return nil, false
}

// gatherKey returns an outcome function in which every Return leaves the key in
// the same registers, and those registers. Each Return becomes a jump to new code
// at the end, which moves its values there.
func gatherKey(f *ir.Func) (*ir.Func, []ir.Reg) {
	gathered := &ir.Func{Code: slices.Clone(f.Code), Regs: f.Regs}
	var key []ir.Reg
	for pc, in := range f.Code {
		if in.Op != ir.Return {
			continue
		}
		gathered.Code[pc] = ir.Instr{Op: ir.Jump, Target: len(gathered.Code), Line: in.Line}
		in.Args = slices.Clone(in.Args)
		for i, arg := range in.Args {
			if i == len(key) {
				key = append(key, ir.Reg(gathered.Regs))
				gathered.Regs++
			}
			gathered.Code = append(gathered.Code, ir.Instr{Op: ir.Move, Dst: key[i], A: arg, Line: in.Line})
			in.Args[i] = ir.R(key[i])
		}
		gathered.Code = append(gathered.Code, in)
	}
	return gathered, key
}
