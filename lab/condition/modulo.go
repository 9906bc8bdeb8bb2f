package condition

import (
	"errors"
	"fmt"
	"reflect"

	"github.com/contentionlab/contentionlab/internal/base/luamath"
	"github.com/expr-lang/expr/ast"
)

const moduloName = "modulo"

// moduloPatch makes % what it is in a script. expr's own is Go's, which takes no
// fractions, and whose result has the sign of the dividend and not of the divisor.
type moduloPatch struct{}

func (moduloPatch) Visit(node *ast.Node) {
	if n, ok := (*node).(*ast.BinaryNode); ok && n.Operator == "%" {
		ast.Patch(node, &ast.CallNode{Callee: &ast.IdentifierNode{Value: moduloName}, Arguments: []ast.Node{n.Left, n.Right}})
	}
}

// modulo has the signature that expr asks of a function.
func modulo(operands ...any) (any, error) {
	dividend := reflect.ValueOf(operands[0])
	divisor := reflect.ValueOf(operands[1])
	switch {
	case !isNumber(dividend) || !isNumber(divisor):
		return nil, fmt.Errorf("%% needs two numbers, not %#v and %#v", operands[0], operands[1])
	case divisor.IsZero():
		return nil, errors.New("the divisor is zero")
	case dividend.CanInt() && divisor.CanInt():
		return int(intModulo(dividend.Int(), divisor.Int())), nil
	}
	float := reflect.TypeFor[float64]()
	return luamath.Mod(dividend.Convert(float).Float(), divisor.Convert(float).Float()), nil
}

func isNumber(v reflect.Value) bool { return v.CanInt() || v.CanFloat() }

func intModulo(x, y int64) int64 {
	remainder := x % y
	signsDiffer := (remainder < 0) != (y < 0)
	if remainder != 0 && signsDiffer {
		remainder += y
	}
	return remainder
}
