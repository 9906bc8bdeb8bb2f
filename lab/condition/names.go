package condition

import (
	"errors"
	"fmt"
	"slices"

	"github.com/contentionlab/contentionlab/internal/base/suggest"
	"github.com/contentionlab/contentionlab/lab/runs"
	"github.com/expr-lang/expr/ast"
)

var (
	runNames    = []string{"count", "cycles", "records", "runs", "status", "done", "state", "outcomes", "forbidden", "interesting"}
	recordNames = []string{"value", "label", "cycle"}
	findNames   = slices.Concat(recordNames, runNames)
)

// A reference is a value that a condition reads.
type reference struct {
	name  string
	key   string // a field of state, or a key of outcomes
	index int    // an element of that field, from 1
}

func (r reference) String() string {
	switch {
	case r.name == "outcomes":
		return fmt.Sprintf("outcomes[%q]", r.key)
	case r.index != 0:
		return fmt.Sprintf("state.%s[%d]", r.key, r.index)
	case r.name == "state":
		return "state." + r.key
	}
	return r.name
}

// references returns what a test reads, or its first mistake.
func references(node ast.Node, names []string) ([]reference, error) {
	c := &collector{names: names, at: map[ast.Node]int{}}
	ast.Walk(&node, c)
	for _, r := range c.found {
		switch {
		case r.name == "state" && r.key == "":
			c.fail(errors.New("state needs a field, as in state.count"))
		case r.name == "outcomes" && r.key == "":
			c.fail(errors.New(`outcomes needs a key in quotes, as in outcomes["1_2_0"]`))
		}
	}
	return c.found, c.err
}

// A collector visits a node after those below it, so a reference grows from its name outward.
type collector struct {
	names []string
	found []reference
	at    map[ast.Node]int // the reference that a node spells so far
	err   error
}

func (c *collector) fail(err error) {
	if c.err == nil {
		c.err = err
	}
}

func (c *collector) Visit(node *ast.Node) {
	switch n := (*node).(type) {
	case *ast.IdentifierNode:
		c.name(n)
	case *ast.MemberNode:
		c.member(n)
	case *ast.BinaryNode:
		c.statusIn(n.Operator, n.Left, n.Right)
		c.statusIn(n.Operator, n.Right, n.Left)
	case *ast.CallNode, *ast.BuiltinNode, *ast.VariableDeclaratorNode, *ast.SequenceNode:
		c.err = errors.New("a condition compares names and constants; it has no functions or statements")
	}
}

func (c *collector) name(n *ast.IdentifierNode) {
	switch {
	case slices.Contains(c.names, n.Value):
		c.at[n] = len(c.found)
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

func (c *collector) member(n *ast.MemberNode) {
	i, ok := c.at[n.Node]
	if !ok {
		return
	}
	r := &c.found[i]
	key, isKey := n.Property.(*ast.StringNode)
	index, isIndex := n.Property.(*ast.IntegerNode)
	switch {
	case r.key == "" && (r.name == "state" || r.name == "outcomes"):
		if !isKey {
			return
		}
		r.key = key.Value
	case r.name != "state" || r.index != 0:
		c.fail(fmt.Errorf("%v has no parts", r))
	case !isIndex || index.Value < 1:
		c.fail(fmt.Errorf("an index of %v must be a number, from 1", r))
	default:
		r.index = index.Value
	}
	c.at[n] = i
}

// statusIn catches a misspelt status, which would be waited for in vain.
func (c *collector) statusIn(operator string, name, other ast.Node) {
	if id, ok := name.(*ast.IdentifierNode); !ok || id.Value != "status" || operator != "==" && operator != "!=" && operator != "in" {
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
