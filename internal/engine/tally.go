package engine

import (
	"math/bits"
	"slices"

	"github.com/contentionlab/contentionlab/internal/base/cpu"
	"github.com/contentionlab/contentionlab/lab/results"
)

// A Tally counts one worker's outcomes until the engine collects them. Once it
// has met an outcome, counting it allocates nothing.
type Tally struct {
	_ cpu.Pad

	cycle   int64 // of state 0
	entries []entry
	touched []int32 // entries with a count
	table   []int32 // open addressing over entries with values; 0 is free, else position + 1
	byText  map[string]int32

	// Small values are packed into an index of dense, widths[i] bits for column i.
	widths  []uint
	dense   []uint32
	pending []packedEntry // the indexes of dense that are not 0
	packed  []int64
	row     []int64

	_ cpu.Pad
}

type entry struct {
	values []int64
	key    string
	count  int64
	first  int64
	slot   int // its position in the set's outcomes, plus one; 0 until collected
}

type packedEntry struct{ index, entry int32 }

const (
	denseBits = 14
	packBlock = 256
)

// AddKey counts an outcome by its text.
func (t *Tally) AddKey(key string) { t.addText(key, 0) }

// Empty reports whether the tally has yet to meet an outcome.
func (t *Tally) Empty() bool { return len(t.entries) == 0 }

// Err returns the Stop that awaits the run if AddKey has been given too many different keys.
func (t *Tally) Err() error {
	if len(t.byText) > MaxOutcomes {
		return errTooManyOutcomes
	}
	return nil
}

func (t *Tally) addText(key string, state int) {
	at, ok := t.byText[key]
	if !ok {
		if t.Err() != nil {
			return
		}
		if t.byText == nil {
			t.byText = map[string]int32{}
		}
		at = t.add(entry{key: key}, state)
		t.byText[key] = at
	}
	t.count(at, 1)
}

// Add counts the outcome of one state.
func (t *Tally) Add(key *results.Key, state int) {
	values := key.Ints()
	if values == nil {
		t.addText(key.String(), state)
		return
	}
	t.count(t.find(values, state), 1)
}

// AddColumns counts n outcomes, of the states that start at from. Each column
// holds one value of every key.
func (t *Tally) AddColumns(columns [][]int64, from, n int) {
	for at := 0; at < n; at += packBlock {
		end := min(at+packBlock, n)
		if packed := t.pack(columns, at, end); packed != nil {
			t.countPacked(packed, columns, at, from)
			continue
		}
		for i := at; i < end; i++ {
			t.count(t.findRow(columns, i, from+i), 1)
		}
	}
}

// pack returns an index of dense for each row, or nil if the values are too large for that.
func (t *Tally) pack(columns [][]int64, from, to int) []int64 {
	if to-from < 8 || len(columns) == 0 {
		return nil
	}
	if t.widths == nil {
		t.widths, t.packed, t.dense = make([]uint, len(columns)), make([]int64, packBlock), make([]uint32, 1)
	}
	packed := columns[0][from:to]
	for c, column := range columns {
		var all int64
		if c == 0 {
			all = union(packed)
		} else {
			all = shiftIn(t.packed[:to-from], packed, column[from:to], t.widths[c])
			packed = t.packed[:to-from]
		}
		if need := uint(bits.Len64(uint64(all))); need > t.widths[c] {
			if !t.widen(c, need) {
				return nil
			}
			return t.pack(columns, from, to)
		}
	}
	return packed
}

func union(values []int64) (all int64) {
	for ; len(values) >= 4; values = values[4:] {
		all |= values[0] | values[1] | values[2] | values[3]
	}
	for _, v := range values {
		all |= v
	}
	return all
}

func shiftIn(dst, high, low []int64, width uint) (all int64) {
	high, low = high[:len(dst)], low[:len(dst)]
	scale := int64(1) << width
	for i, v := range low {
		dst[i] = high[i]*scale | v
		all |= v
	}
	return all
}

func (t *Tally) widen(column int, width uint) bool {
	total := width - t.widths[column]
	for _, w := range t.widths {
		total += w
	}
	if total > denseBits {
		return false
	}
	t.unpack()
	t.widths[column], t.dense = width, make([]uint32, 1<<total)
	return true
}

// Neighbours share a cache line, so they often share a fate: eight alike are counted at once.
func (t *Tally) countPacked(packed []int64, columns [][]int64, row, from int) {
	dense := t.dense
	for i := 0; i < len(packed); i += 8 {
		line := packed[i:min(i+8, len(packed))]
		if len(line) == 8 {
			p := line[0]
			differ := (p ^ line[1]) | (p ^ line[2]) | (p ^ line[3]) | (p ^ line[4]) | (p ^ line[5]) | (p ^ line[6]) | (p ^ line[7])
			if differ == 0 && dense[p] != 0 {
				dense[p] += 8
				continue
			}
		}
		for j, p := range line {
			if dense[p] == 0 {
				t.pending = append(t.pending, packedEntry{int32(p), t.findRow(columns, row+i+j, from+row+i+j)})
			}
			dense[p]++
		}
	}
}

func (t *Tally) unpack() {
	for _, p := range t.pending {
		t.count(p.entry, int64(t.dense[p.index]))
		t.dense[p.index] = 0
	}
	t.pending = t.pending[:0]
}

func (t *Tally) findRow(columns [][]int64, row, state int) int32 {
	t.row = t.row[:0]
	for _, column := range columns {
		t.row = append(t.row, column[row])
	}
	return t.find(t.row, state)
}

func (t *Tally) find(values []int64, state int) int32 {
	if 2*len(t.entries) >= len(t.table) {
		t.table = make([]int32, max(64, 4<<bits.Len(uint(len(t.entries)))))
		for at, e := range t.entries {
			if e.values != nil {
				*t.probe(e.values) = int32(at) + 1
			}
		}
	}
	place := t.probe(values)
	if *place == 0 {
		*place = t.add(entry{values: append([]int64{}, values...), key: results.JoinKey(values)}, state) + 1
	}
	return *place - 1
}

func (t *Tally) probe(values []int64) *int32 {
	var hash uint64
	for _, v := range values {
		hash = (bits.RotateLeft64(hash, 23) ^ uint64(v)) * 0x9e3779b97f4a7c15
	}
	for at := hash >> 40; ; at++ {
		place := &t.table[at&uint64(len(t.table)-1)]
		if *place == 0 || slices.Equal(t.entries[*place-1].values, values) {
			return place
		}
	}
}

func (t *Tally) add(e entry, state int) int32 {
	e.first = t.cycle + int64(state)
	t.entries = append(t.entries, e)
	return int32(len(t.entries) - 1)
}

func (t *Tally) count(at int32, n int64) {
	e := &t.entries[at]
	if e.count == 0 {
		t.touched = append(t.touched, at)
	}
	e.count += n
}

// collect hands over each entry that has a count, and sets that count to 0.
func (t *Tally) collect(take func(*entry)) {
	t.unpack()
	for _, at := range t.touched {
		take(&t.entries[at])
		t.entries[at].count = 0
	}
	t.touched = t.touched[:0]
}
