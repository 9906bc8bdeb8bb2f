package vm

import (
	"github.com/contentionlab/contentionlab/internal/base/cpu"
	"github.com/contentionlab/contentionlab/internal/engine"
	"github.com/contentionlab/contentionlab/scripting/internal/ir"
)

// A judge works out the outcomes of finished cycles, for one worker.
type judge struct {
	key     []operand
	columns [][]int64 // scratch: the key over some states
	thread  []*thread // that computes the key, unless it is just some cells
	worker  worker
	_       cpu.Pad
}

var undisturbed engine.Schedule

func (j *judge) prepare(g *stage) {
	if cells, ok := keyCells(g.program); ok {
		for _, c := range cells {
			j.key = append(j.key, g.cellOperand(c))
		}
	} else {
		f, registers := gatherKey(g.program.Outcome)
		b := g.bind(f, nil)
		j.thread = []*thread{g.newThread(b, 0, false)}
		for _, r := range registers {
			j.key = append(j.key, b.operand(ir.R(r)))
		}
	}
	j.columns = make([][]int64, len(j.key), len(j.key)+cpu.Line/word)
}

func (j *judge) tally(from, to int, t *engine.Tally) error {
	for end := to; from < to; from = end {
		if j.thread != nil { // its registers hold one aligned column
			width := j.thread[0].width
			end = min(to, from&^(width-1)+width)
			if err := j.worker.race(j.thread, from, end, width, &undisturbed, engine.Pacer{}); err != nil {
				return err
			}
		}
		for i := range j.key {
			j.columns[i] = j.key[i].column(from, end-from)
		}
		t.AddColumns(j.columns, from, end-from)
	}
	return nil
}
