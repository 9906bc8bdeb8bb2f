package document

import "slices"

// A TableBuilder builds a table that has a row for each item of a list, one
// column at a time. A column whose cells are all empty is left out, so a caller
// can offer every column that might apply.
type TableBuilder[Item any] struct {
	items []Item
	table Table
}

// NewTable starts a table with a row for each item.
func NewTable[Item any](items []Item) *TableBuilder[Item] {
	return &TableBuilder[Item]{items: items, table: Table{Rows: make([][]Cell, len(items))}}
}

// Add adds a column, unless every cell of it is empty.
func (b *TableBuilder[Item]) Add(column Column, cellOf func(Item) Cell) {
	cells := make([]Cell, len(b.items))
	for i, item := range b.items {
		cells[i] = cellOf(item)
	}
	if !slices.ContainsFunc(cells, func(cell Cell) bool { return cell.Text != "" }) {
		return
	}
	b.table.Columns = append(b.table.Columns, column)
	for i, cell := range cells {
		b.table.Rows[i] = append(b.table.Rows[i], cell)
	}
}

// AddText is like Add, for cells that are only text.
func (b *TableBuilder[Item]) AddText(column Column, textOf func(Item) string) {
	b.Add(column, func(item Item) Cell { return Cell{Text: textOf(item)} })
}

// AddNumbers is like AddText, for a numeric column.
func (b *TableBuilder[Item]) AddNumbers(title string, textOf func(Item) string) {
	b.AddText(Column{Title: title, Numeric: true}, textOf)
}

// Block returns the table.
func (b *TableBuilder[Item]) Block() Block { return Block{Table: &b.table} }
