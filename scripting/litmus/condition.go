package litmus

// This file reads what follows the program. A proposition's grammar, with the
// loosest operator first, is herd7's, in which => binds more tightly than /\:
//
//	or      = and { "\/" and }
//	and     = implies { "/\" implies }
//	implies = atom [ "=>" implies ]
//	atom    = "true" | "false" | "~" atom | "(" or ")" | place "=" ( number | place )

// maxNesting keeps the parser's recursion from overflowing the stack.
const maxNesting = 200

// parseLocations reads the optional line of places to observe, each with an optional type.
func (p *parser) parseLocations() {
	if !p.at("locations") {
		return
	}
	p.take()
	p.expect("[")
	for !p.atEnd() && !p.at("]") {
		observed := p.parseObservedPlace()
		if p.atIdentifier() {
			observed.declaredType = p.parseType()
		}
		if !p.at("]") {
			p.expect(";")
		}
	}
	p.expect("]")
}

// parseObservedPlace reads a place, and makes it a field of the outcome.
func (p *parser) parseObservedPlace() *place {
	observed := p.parsePlace()
	p.refuseAddress(observed)
	observed.observed = true
	return observed
}

// parseCondition reads the condition. A test without one has a true proposition.
func (p *parser) parseCondition() {
	first := p.peek(0)
	p.conditionLine = first.line
	if p.atEnd() {
		p.proposition = allOf()
		return
	}
	p.skipQuantifier()
	p.proposition = p.parseOr(0)
	p.condition = p.textSince(first)
	p.accept(";")
	if !p.atEnd() && !p.at("with") { // What follows "with" is other tools' verdicts.
		p.failExpected("the end of the file")
	}
}

// skipQuantifier checks the quantifier, which changes nothing: a run reports which
// outcomes it saw.
func (p *parser) skipQuantifier() {
	line := p.peek(0).line
	switch {
	case p.at("exists", "forall", "final"):
		p.take()
	case p.at("~", "not"):
		p.take()
		p.expect("exists")
	case p.at("("): // It may be left out.
	case p.at("observed"):
		p.fail(line, `observed is not supported; write exists, with /\ for each ; and \/ for each "and"`)
	case p.at("filter"):
		p.fail(line, `filter is not supported, because a run counts every cycle; join it to the condition with /\`)
	default:
		p.failExpected("exists, ~exists or forall")
	}
}

func (p *parser) parseOr(depth int) proposition {
	alternatives := []proposition{p.parseAnd(depth)}
	for p.at(`\/`) {
		p.take()
		alternatives = append(alternatives, p.parseAnd(depth))
	}
	return anyOf(alternatives...)
}

func (p *parser) parseAnd(depth int) proposition {
	parts := []proposition{p.parseImplies(depth)}
	for p.at(`/\`) {
		p.take()
		parts = append(parts, p.parseImplies(depth))
	}
	return allOf(parts...)
}

func (p *parser) parseImplies(depth int) proposition {
	premise := p.parseAtom(depth)
	if !p.at("=>") {
		return premise
	}
	p.take()
	return anyOf(not(premise), p.parseImplies(depth+1))
}

func (p *parser) parseAtom(depth int) proposition {
	if depth > maxNesting {
		p.fail(p.peek(0).line, "the condition is past the limit of %d levels of nesting", maxNesting)
	}
	switch {
	case p.at("true"):
		p.take()
		return allOf()
	case p.at("false"):
		p.take()
		return anyOf()
	case p.at("~", "not"):
		p.take()
		return not(p.parseAtom(depth + 1))
	case p.at("("):
		p.take()
		inner := p.parseOr(depth + 1)
		p.expect(")")
		return inner
	default:
		return p.parseComparison()
	}
}

func (p *parser) parseComparison() proposition {
	comparison := proposition{left: p.parseObservedPlace()}
	switch {
	case p.at("=", "=="):
	case p.at("!=", "<>"):
		comparison.negated = true
	default:
		p.failExpected("=")
	}
	p.take()
	if p.at("[") || p.atThreadPrefix() {
		comparison.right.place = p.parseObservedPlace()
	} else {
		// As in herd7, an int equals both -1 and 0xffffffff.
		comparison.right.constant = comparison.left.valueType().convert(p.parseNumber())
	}
	return comparison
}
