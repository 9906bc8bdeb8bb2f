package litmus

import (
	"slices"
	"strconv"
	"strings"
)

// A proposition is a claim about the final state. It is either a comparison, which
// says that left equals right, or else a conjunction, which has no left and says
// that all of its parts hold. Either may be negated, and the other connectives are
// made of these.
type proposition struct {
	negated bool
	left    *place
	right   operand
	parts   []proposition
}

func not(p proposition) proposition {
	p.negated = !p.negated
	return p
}

// allOf returns a conjunction. With no parts it is true.
func allOf(parts ...proposition) proposition { return proposition{parts: parts} }

// anyOf returns a disjunction, by De Morgan's law. With no parts it is false.
func anyOf(parts ...proposition) proposition {
	if len(parts) == 1 {
		return parts[0] // addRequiredValues could not see through two negations.
	}
	negations := make([]proposition, len(parts))
	for i, part := range parts {
		negations[i] = not(part)
	}
	return not(allOf(negations...))
}

// A finalState has the values of observed places.
type finalState map[*place]int64

func (p proposition) holds(state finalState) bool {
	var result bool
	switch {
	case p.left == nil:
		fails := func(part proposition) bool { return !part.holds(state) }
		result = !slices.ContainsFunc(p.parts, fails)
	case p.right.isConstant():
		result = state[p.left] == p.right.constant
	default:
		result = state[p.left] == state[p.right.place]
	}
	if p.negated {
		return !result
	}
	return result
}

// addRequiredValues adds to state the values that places plainly must have for the
// proposition to hold. It may miss some, and does not look for contradictions.
func (p proposition) addRequiredValues(state finalState) {
	if p.negated {
		return
	}
	if p.left != nil && p.right.isConstant() {
		state[p.left] = p.right.constant
	}
	for _, part := range p.parts {
		part.addRequiredValues(state)
	}
}

// keySeparator joins the values of the observed places into an outcome's key.
const keySeparator = "_"

// satisfies reports whether the test's proposition holds for an outcome.
func (t *test) satisfies(key string) bool {
	state := finalState{}
	for _, observed := range t.observedPlaces() {
		var value string
		value, key, _ = strings.Cut(key, keySeparator)
		state[observed], _ = strconv.ParseInt(value, 10, 64) // Every field of the script is an integer.
	}
	return t.proposition.holds(state)
}

// onlySatisfyingKey returns the one outcome that satisfies the proposition, if the
// proposition gives a value to every field.
func (t *test) onlySatisfyingKey() (key string, ok bool) {
	state := finalState{}
	t.proposition.addRequiredValues(state)
	var values []string
	for _, observed := range t.observedPlaces() {
		value, required := state[observed]
		if !required {
			return "", false
		}
		values = append(values, strconv.FormatInt(value, 10))
	}
	return strings.Join(values, keySeparator), t.proposition.holds(state)
}
