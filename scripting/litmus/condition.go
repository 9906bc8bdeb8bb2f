package litmus

import (
	"slices"
	"strconv"
	"strings"
)

// A proposition is a claim about the final state: that left equals right or,
// where left is nil, that all of its parts hold. Either may be negated.
type proposition struct {
	negated bool
	left    *place
	right   operand
	parts   []*proposition
}

func not(p *proposition) *proposition {
	p.negated = !p.negated
	return p
}

const maxNesting = 200

// finalState reads the locations line and the condition, which may be missing.
// The quantifier changes nothing: a run reports which outcomes it saw.
func (p *parser) finalState() {
	if p.accept("locations") {
		p.expect("[")
		for !p.done() && !p.at("]") {
			if at := p.observe(); identifier.MatchString(p.peek(0).text) {
				at.declared = p.intType()
			}
			if !p.at("]") {
				p.expect(";")
			}
		}
		p.expect("]")
	}
	first := p.peek(0)
	p.conditionLine, p.proposition = first.line, &proposition{}
	switch {
	case p.done():
		return
	case p.at("observed"):
		p.fail(first.line, `observed is not supported; write exists, with /\ for each ; and \/ for each "and"`)
	case p.at("filter"):
		p.fail(first.line, `filter is not supported, because a run counts every cycle; join it to the condition with /\`)
	case p.accept("~", "not"):
		p.expect("exists")
	case !p.accept("exists", "forall", "final") && !p.at("("):
		p.unexpected("exists, ~exists or forall")
	}
	p.proposition = p.or(0)
	p.condition = p.since(first)
	p.accept(";")
	if !p.done() && !p.at("with") { // what follows "with" is other tools' verdicts
		p.unexpected("the end of the file")
	}
}

func (p *parser) observe() *place {
	at := p.holdingNumber(p.place())
	at.observed = true
	return at
}

func (p *parser) or(depth int) *proposition {
	none := &proposition{}
	for more := true; more; more = p.accept(`\/`) {
		none.parts = append(none.parts, not(p.and(depth)))
	}
	if len(none.parts) == 1 {
		return not(none.parts[0])
	}
	return not(none)
}

func (p *parser) and(depth int) *proposition {
	all := &proposition{}
	for more := true; more; more = p.accept(`/\`) {
		all.parts = append(all.parts, p.implies(depth))
	}
	return all
}

// implies binds more tightly than and, as it does in herd7.
func (p *parser) implies(depth int) *proposition {
	premise := p.atom(depth)
	if !p.accept("=>") {
		return premise
	}
	return not(&proposition{parts: []*proposition{premise, not(p.implies(depth + 1))}})
}

func (p *parser) atom(depth int) *proposition {
	if depth > maxNesting {
		p.fail(p.peek(0).line, "the condition is past the limit of %d levels of nesting", maxNesting)
	}
	switch {
	case p.accept("true"):
		return &proposition{}
	case p.accept("false"):
		return not(&proposition{})
	case p.accept("~", "not"):
		return not(p.atom(depth + 1))
	case p.accept("("):
		defer p.expect(")")
		return p.or(depth + 1)
	}
	equal := &proposition{left: p.observe(), negated: p.at("!=", "<>")}
	if !p.accept("=", "==", "!=", "<>") {
		p.unexpected("=")
	}
	if p.at("[") || p.peek(1).text == ":" {
		equal.right.place = p.observe()
	} else {
		equal.right.value = equal.left.typ().convert(p.number())
	}
	return equal
}

// holds judges the places' final values.
func (p *proposition) holds() bool {
	switch {
	case p.left == nil:
		return p.negated == slices.ContainsFunc(p.parts, func(part *proposition) bool { return !part.holds() })
	case p.right.place != nil:
		return p.negated != (p.left.final == p.right.place.final)
	default:
		return p.negated != (p.left.final == p.right.value)
	}
}

func (t *test) satisfies(key string) bool {
	for _, at := range t.places {
		if at.observed {
			var value string
			value, key, _ = strings.Cut(key, "_")
			at.final, _ = strconv.ParseInt(value, 10, 64)
		}
	}
	return t.proposition.holds()
}

// pin adds the values that places must have for the proposition to hold.
func (p *proposition) pin(values map[*place]int64) {
	if p.negated {
		return
	}
	if p.left != nil && p.right.place == nil {
		values[p.left] = p.right.value
	}
	for _, part := range p.parts {
		part.pin(values)
	}
}

// spelledKey returns the one key that satisfies the proposition, if it gives
// a value to every field of the outcome.
func (t *test) spelledKey() (string, bool) {
	values := map[*place]int64{}
	t.proposition.pin(values)
	var parts []string
	for _, at := range t.observed() {
		value, ok := values[at]
		if !ok {
			return "", false
		}
		parts = append(parts, strconv.FormatInt(value, 10))
	}
	key := strings.Join(parts, "_")
	return key, t.satisfies(key)
}
