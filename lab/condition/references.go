package condition

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/contentionlab/contentionlab/internal/base/suggest"
	"github.com/contentionlab/contentionlab/lab/runs"
	"github.com/expr-lang/expr/ast"
)

// The names that a condition may use.
var (
	runNames    = []string{"count", "cycles", "records", "runs", "status", "done", "state", "outcomes", "forbidden", "interesting"}
	recordNames = []string{"value", "label", "cycle"}
	findNames   = slices.Concat(recordNames, runNames)
)

// A reference is a value that a condition reads.
type reference struct {
	name string
	key  string // a field of state, or a key of outcomes
	path []step // from that field to a part of it
}

// A step leads into an array if it has an index, which counts from 1, and else into a record.
type step struct {
	index int
	field string
}

func (s step) String() string {
	if s.index != 0 {
		return fmt.Sprintf("[%d]", s.index)
	}
	return "." + s.field
}

func (r reference) String() string {
	switch r.name {
	case "outcomes":
		return fmt.Sprintf("outcomes[%q]", r.key)
	case "state":
		parts := []string{"state." + r.key}
		for _, s := range r.path {
			parts = append(parts, s.String())
		}
		return strings.Join(parts, "")
	}
	return r.name
}

func (r reference) lacksKey() bool { return r.key == "" && (r.name == "state" || r.name == "outcomes") }

// findReferences returns what a test reads, or its first mistake.
func findReferences(test ast.Node, names []string) ([]reference, error) {
	c := &collector{names: names, indexOf: map[ast.Node]int{}}
	ast.Walk(&test, c)
	for _, ref := range c.found {
		switch {
		case !ref.lacksKey():
		case ref.name == "state":
			c.fail(errors.New("state needs a field, as in state.count"))
		default:
			c.fail(errors.New(`outcomes needs a key in quotes, as in outcomes["1_2_0"]`))
		}
	}
	return c.found, c.err
}

// A collector gathers references. ast.Walk visits a node after those below it,
// so a reference grows from its name outward: state, state.slot, state.slot[2].
type collector struct {
	names   []string
	found   []reference
	indexOf map[ast.Node]int // in found, of the reference that a node spells
	err     error
}

// fail keeps the first error that is not nil.
func (c *collector) fail(err error) {
	if c.err == nil {
		c.err = err
	}
}

func (c *collector) Visit(node *ast.Node) {
	switch n := (*node).(type) {
	case *ast.IdentifierNode:
		c.visitName(n)
	case *ast.MemberNode:
		c.visitMember(n)
	case *ast.BinaryNode:
		if n.Operator == "==" || n.Operator == "!=" || n.Operator == "in" {
			c.checkStatuses(n.Left, n.Right)
			c.checkStatuses(n.Right, n.Left)
		}
	case *ast.CallNode, *ast.BuiltinNode, *ast.VariableDeclaratorNode, *ast.SequenceNode:
		// This replaces any earlier error, which would call the function an unknown name.
		c.err = errors.New("a condition compares names and constants; it has no functions or statements")
	}
}

func (c *collector) visitName(n *ast.IdentifierNode) {
	switch {
	case slices.Contains(c.names, n.Value):
		c.indexOf[n] = len(c.found)
		c.found = append(c.found, reference{name: n.Value})
	case slices.Contains(recordNames, n.Value):
		c.fail(fmt.Errorf("unknown name %s: only a search of records (--find) has it", n.Value))
	default:
		hint := suggest.Hint(n.Value, "", c.names)
		if _, err := runs.ParseStatus(n.Value); err == nil {
			hint = fmt.Sprintf("did you mean status == %q?", n.Value)
		}
		c.fail(fmt.Errorf("unknown name %s; %s", n.Value, hint))
	}
}

// visitMember adds a key or an index to the reference that n.Node spells.
func (c *collector) visitMember(n *ast.MemberNode) {
	i, ok := c.indexOf[n.Node]
	if !ok {
		return
	}
	ref := &c.found[i]
	key, isKey := n.Property.(*ast.StringNode)
	index, isIndex := n.Property.(*ast.IntegerNode)
	switch {
	case ref.lacksKey() && !isKey:
		return // findReferences reports the lack
	case ref.lacksKey():
		ref.key = key.Value
	case ref.name != "state":
		c.fail(fmt.Errorf("%v has no parts", ref))
	case isKey:
		ref.path = append(ref.path, step{field: key.Value})
	case !isIndex || index.Value < 1:
		c.fail(fmt.Errorf("an index of %v must be a number, from 1", ref))
	default:
		ref.path = append(ref.path, step{index: index.Value})
	}
	c.indexOf[n] = i
}

// checkStatuses catches a misspelt status in a comparison, which would be waited for in vain.
func (c *collector) checkStatuses(operand, other ast.Node) {
	if name, ok := operand.(*ast.IdentifierNode); !ok || name.Value != "status" {
		return
	}
	candidates := []ast.Node{other}
	if list, ok := other.(*ast.ArrayNode); ok {
		candidates = list.Nodes
	}
	for _, candidate := range candidates {
		if text, ok := candidate.(*ast.StringNode); ok {
			_, err := runs.ParseStatus(text.Value)
			c.fail(err)
		}
	}
}
