package condition

import (
	"errors"
	"regexp"

	"github.com/expr-lang/expr"
	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/conf"
	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/parser"
	"github.com/expr-lang/expr/parser/lexer"
)

const (
	maxLength = 4096 // bytes in a condition
	// maxDepth bounds the nesting of brackets. expr writes the middle of a chain
	// such as a < (b) < c twice, so each level can double the work.
	maxDepth = 10
)

// parse returns the syntax tree of a condition.
func parse(text string) (ast.Node, error) {
	if len(text) > maxLength {
		return nil, errors.New("it is past the limit of 4,096 bytes")
	}
	text = replaceLuaOperators(text)
	tokens, err := lexer.Lex(file.NewSource(text))
	if err != nil {
		return nil, withoutSource(err)
	}
	if nestingDepth(tokens) > maxDepth {
		return nil, errors.New("it is past the limit of 10 brackets inside each other")
	}
	config := conf.CreateNew()
	expr.DisableAllBuiltins()(config) // count is one of them
	tree, err := parser.ParseWithConfig(text, config)
	if err == nil {
		return tree.Node, nil
	}
	if mistake := commonMistake(tokens); mistake != nil {
		return nil, mistake
	}
	return nil, withoutSource(err)
}

var stringOrNotEqual = regexp.MustCompile(`"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|~=`)

// replaceLuaOperators turns Lua's ~= into !=, outside strings.
func replaceLuaOperators(text string) string {
	return stringOrNotEqual.ReplaceAllStringFunc(text, func(match string) string {
		if match == "~=" {
			return "!="
		}
		return match
	})
}

// depthChange returns 1 for an opening bracket, -1 for a closing one, and else 0.
func depthChange(token lexer.Token) int {
	switch {
	case token.Is(lexer.Bracket, "(", "[", "{"):
		return 1
	case token.Is(lexer.Bracket):
		return -1
	}
	return 0
}

func nestingDepth(tokens []lexer.Token) int {
	depth, deepest := 0, 0
	for _, token := range tokens {
		depth += depthChange(token)
		deepest = max(deepest, depth)
	}
	return deepest
}

// commonMistake returns the likely reason that these tokens do not parse, or nil.
func commonMistake(tokens []lexer.Token) error {
	depth, openLists := 0, 0
	endsInOperator := true // as an empty condition does too
	for _, token := range tokens {
		switch {
		case token.Is(lexer.EOF):
			continue
		case token.Is(lexer.Operator, "="):
			return errors.New("compare with ==, not =")
		case token.Is(lexer.Operator, ",") && openLists == 0:
			return errors.New("a comma has no meaning here; write a number as 1000000, 1_000_000 or 1e6, and join tests with and")
		case token.Is(lexer.Bracket, "[", "]"):
			openLists += depthChange(token)
		}
		depth += depthChange(token)
		endsInOperator = token.Is(lexer.Operator)
	}
	if endsInOperator || depth > 0 {
		return errors.New("it ends too soon; quote the whole condition, so that the shell leaves it alone")
	}
	return nil
}

// withoutSource drops expr's drawing of the source from an error. It would show
// the text that expr was given, which is not quite what the user wrote.
func withoutSource(err error) error {
	if located, ok := errors.AsType[*file.Error](err); ok {
		return errors.New(located.Message)
	}
	return err
}
