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
