package engine

// Counting outcomes.
//
// A stress cycle can take a few nanoseconds, so counting its outcome must not take
// a lock, allocate or make a string. Each worker has a Tally of its own, which
// keeps an entry for each outcome that it has met, and finds it in one of three ways:
//
//   - A key that is text goes through a Go map.
//   - A key of integers goes through an open-addressed hash table.
//   - Columns of small integers, which is what most scripts give, are packed: the
//     values of a row are joined into the bits of one index into a dense array of
//     counts. The hash table is consulted only when a count there leaves 0.
//
// So an outcome's count is its entry's plus its place's in the dense array, until
// collect adds the two and hands the sum to the run's record.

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

	firstCycle int64 // the number of the cycle that ran on state 0
	entries    []entry
	counted    []int32 // the entries whose count is not 0

	byText map[string]int32
	table  []int32 // the hash table: an entry's position plus one, or 0 where it is free

	widths    []uint // by column, its bits in a packed index
	dense     []uint32
	denseUsed []denseEntry // the places in dense that are not 0

	packed, row []int64 // scratch

	_ cpu.Pad
}

type entry struct {
	values     []int64 // nil for a key that is text
	key        string
	count      int64
	firstCycle int64
	byHook     bool
	slot       int // its position in the set's outcomes, or noSlot until it is collected
}

const noSlot = -1

// A denseEntry ties an index of Tally.dense to its entry.
type denseEntry struct{ index, entry int32 }

const (
	// maxDenseBits keeps the dense array to 64 KB.
	maxDenseBits = 14
	// Rows are packed a block at a time, so that the scratch column stays in the cache.
	rowsPerBlock = 256
	// wordsPerLine is how many states' values of one field share a cache line.
	wordsPerLine = 8
	minTableSize = 64
)

// AddKey counts an outcome that a hook names by its text.
func (t *Tally) AddKey(key string) {
	if e := t.addText(key, 0); e != nil {
		e.byHook = true
	}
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

// AddColumns counts the outcomes of n states, from the given one on. Each column
// holds one value of every key.
func (t *Tally) AddColumns(columns [][]int64, from, n int) {
	for start := 0; start < n; start += rowsPerBlock {
		end := min(start+rowsPerBlock, n)
		if packed := t.pack(columns, start, end); packed != nil {
			t.countPacked(packed, columns, start, from)
			continue
		}
		for row := start; row < end; row++ {
			t.count(t.findRow(columns, row, from+row), 1)
		}
	}
}

// Empty reports whether the tally has yet to meet an outcome.
func (t *Tally) Empty() bool { return len(t.entries) == 0 }

// Err returns the Stop that awaits the run if AddKey has been given too many
// different keys. A hook that counts without end can use it to stop early.
func (t *Tally) Err() error {
	if len(t.byText) > MaxOutcomes {
		return errTooManyOutcomes
	}
	return nil
}

// addText counts a key, and returns its entry. Past the limit of outcomes, it
// ignores a new key and returns nil.
func (t *Tally) addText(key string, state int) *entry {
	at, ok := t.byText[key]
	if !ok {
		if t.Err() != nil {
			return nil
		}
		if t.byText == nil {
			t.byText = map[string]int32{}
		}
		at = t.newEntry(nil, key, state)
		t.byText[key] = at
	}
	t.count(at, 1)
	return &t.entries[at]
}

// pack returns an index of dense for each of some rows. It returns nil if the
// values are too large for that, or the rows too few to gain by it.
func (t *Tally) pack(columns [][]int64, from, to int) []int64 {
	if to-from < wordsPerLine || len(columns) == 0 {
		return nil
	}
	if t.widths == nil {
		t.widths = make([]uint, len(columns))
		t.packed = make([]int64, rowsPerBlock)
		t.dense = make([]uint32, 1)
	}
	packed := columns[0][from:to]
	for c, column := range columns {
		var usedBits int64
		if c == 0 {
			usedBits = orAll(packed)
		} else {
			usedBits = shiftIn(t.packed[:to-from], packed, column[from:to], t.widths[c])
			packed = t.packed[:to-from]
		}
		// A negative value needs all 64 bits, so it is never packed.
		if needed := uint(bits.Len64(uint64(usedBits))); needed > t.widths[c] {
			if !t.widen(c, needed) {
				return nil
			}
			return t.pack(columns, from, to)
		}
	}
	return packed
}

// orAll returns the bitwise or of the values. Go does not unroll loops itself.
func orAll(values []int64) (all int64) {
	for ; len(values) >= 4; values = values[4:] {
		all |= values[0] | values[1] | values[2] | values[3]
	}
	for _, v := range values {
		all |= v
	}
	return all
}

// shiftIn sets each dst[i] to high[i]<<width | low[i], and returns orAll(low).
func shiftIn(dst, high, low []int64, width uint) (all int64) {
	high, low = high[:len(dst)], low[:len(dst)] // spares the loop its bounds checks
	scale := int64(1) << width                  // a shift would test its count each time
	for i, v := range low {
		dst[i] = high[i]*scale | v
		all |= v
	}
	return all
}

// widen gives a column more bits of the packed index, if there is room.
func (t *Tally) widen(column int, width uint) bool {
	total := width - t.widths[column]
	for _, w := range t.widths {
		total += w
	}
	if total > maxDenseBits {
		return false
	}
	t.flushDense() // its indexes are about to change their meaning
	t.widths[column] = width
	t.dense = make([]uint32, 1<<total)
	return true
}

// countPacked counts the packed rows, which start at firstRow of the columns.
// Row 0 is the outcome of firstState.
func (t *Tally) countPacked(packed []int64, columns [][]int64, firstRow, firstState int) {
	dense := t.dense
	for i := 0; i < len(packed); i += wordsPerLine {
		line := packed[i:min(i+wordsPerLine, len(packed))]
		// States that share a cache line often end alike, and are then counted at once.
		if len(line) == wordsPerLine {
			index := line[0]
			differ := (index ^ line[1]) | (index ^ line[2]) | (index ^ line[3]) | (index ^ line[4]) |
				(index ^ line[5]) | (index ^ line[6]) | (index ^ line[7])
			if differ == 0 && dense[index] != 0 {
				dense[index] += wordsPerLine
				continue
			}
		}
		for j, index := range line {
			if dense[index] == 0 {
				row := firstRow + i + j
				t.denseUsed = append(t.denseUsed, denseEntry{int32(index), t.findRow(columns, row, firstState+row)})
			}
			dense[index]++
		}
	}
}

// flushDense moves the counts of the dense array to their entries.
func (t *Tally) flushDense() {
	for _, used := range t.denseUsed {
		t.count(used.entry, int64(t.dense[used.index]))
		t.dense[used.index] = 0
	}
	t.denseUsed = t.denseUsed[:0]
}

func (t *Tally) findRow(columns [][]int64, row, state int) int32 {
	t.row = t.row[:0]
	for _, column := range columns {
		t.row = append(t.row, column[row])
	}
	return t.find(t.row, state)
}

// find returns the position of a key's entry. If it has to make one, state is where the key first showed.
func (t *Tally) find(values []int64, state int) int32 {
	if 2*len(t.entries) >= len(t.table) {
		t.growTable()
	}
	place := t.probe(values)
	if *place == 0 {
		own := append([]int64{}, values...) // not nil, even for a key of no values
		*place = t.newEntry(own, results.JoinKey(values), state) + 1
	}
	return *place - 1
}

// growTable keeps the table's size a power of two, and the table less than half full.
func (t *Tally) growTable() {
	t.table = make([]int32, max(minTableSize, 4<<bits.Len(uint(len(t.entries)))))
	for at, e := range t.entries {
		if e.values != nil {
			*t.probe(e.values) = int32(at) + 1
		}
	}
}

// probe returns the key's place in the table, or the free place where it belongs.
func (t *Tally) probe(values []int64) *int32 {
	// This is Fibonacci hashing, whose upper bits are the well-mixed ones.
	const goldenRatio = 0x9e3779b97f4a7c15
	var hash uint64
	for _, v := range values {
		hash = (bits.RotateLeft64(hash, 23) ^ uint64(v)) * goldenRatio
	}
	for at := hash >> 40; ; at++ {
		place := &t.table[at&uint64(len(t.table)-1)]
		if *place == 0 || slices.Equal(t.entries[*place-1].values, values) {
			return place
		}
	}
}

func (t *Tally) newEntry(values []int64, key string, state int) int32 {
	t.entries = append(t.entries, entry{values: values, key: key, firstCycle: t.firstCycle + int64(state), slot: noSlot})
	return int32(len(t.entries) - 1)
}

func (t *Tally) count(at int32, n int64) {
	e := &t.entries[at]
	if e.count == 0 {
		t.counted = append(t.counted, at)
	}
	e.count += n
}

// collect hands over each entry that has a count, and sets that count to 0.
func (t *Tally) collect(take func(*entry)) {
	t.flushDense()
	for _, at := range t.counted {
		take(&t.entries[at])
		t.entries[at].count = 0
	}
	t.counted = t.counted[:0]
}
