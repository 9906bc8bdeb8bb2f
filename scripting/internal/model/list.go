package model

// A list grows page by page. A slice of millions would be copied many times
// over, and take twice its size while that happened.
type list[T any] struct {
	pages []*[pageSize]T
	len   int // lowering it drops the last items
}

const pageSize = 1 << 9

func (l *list[T]) at(i int) T { return l.pages[uint(i)/pageSize][uint(i)%pageSize] }

func (l *list[T]) push(v T) {
	if l.len == len(l.pages)*pageSize {
		l.pages = append(l.pages, new([pageSize]T))
	}
	l.pages[uint(l.len)/pageSize][uint(l.len)%pageSize] = v
	l.len++
}
