package model

// A list is a slice that grows page by page. A slice of millions of items would be
// copied many times as it grew, and take twice its size during each copy.
type list[T any] struct {
	pages []*[pageSize]T
	len   int
}

// pageSize is small, because most searches are.
const pageSize = 1 << 9

func (l *list[T]) at(i int) T { return l.pages[uint(i)/pageSize][uint(i)%pageSize] }

func (l *list[T]) push(item T) {
	if l.len == len(l.pages)*pageSize {
		l.pages = append(l.pages, new([pageSize]T))
	}
	l.pages[uint(l.len)/pageSize][uint(l.len)%pageSize] = item
	l.len++
}

// truncate drops all but the first n items.
func (l *list[T]) truncate(n int) { l.len = n }

// byteStrings is a list of byte strings that share one buffer.
type byteStrings struct {
	data []byte
	ends []int32
}

// add appends a copy of a string, and returns its position.
func (b *byteStrings) add(s []byte) int {
	b.data = append(b.data, s...)
	b.ends = append(b.ends, int32(len(b.data)))
	return len(b.ends) - 1
}

func (b *byteStrings) at(i int) []byte {
	if i == 0 {
		return b.data[:b.ends[0]]
	}
	return b.data[b.ends[i-1]:b.ends[i]]
}

func (b *byteStrings) reset() {
	b.data = b.data[:0]
	b.ends = b.ends[:0]
}
