package litmus

import (
	"fmt"
	"math/big"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// A parser reads a test by recursive descent. A test has these parts:
//
//	X86 crossed                        the heading: an architecture and a name
//	"Any text"                         the preamble, which is ignored
//	{ x=0; 0:EAX=1; }                  the initial state
//	 P0          | P1          ;       the program, with a column for each thread
//	 MOV [x],$1  | MOV EAX,[x] ;
//	locations [x;]                     more places to observe; optional
//	exists (1:EAX=0)                   the condition; optional
//
// After an error its methods go on to return harmless values; see [scanner].
type parser struct {
	scanner
	test
	is64Bit       bool // The architecture is X86_64, which also has AT&T's syntax.
	arm           armParser
	placesByField map[string]*place
}

func parse(file, text string) (*test, error) {
	p := &parser{scanner: scanner{file: file}, placesByField: map[string]*place{}}
	headingEnd := p.parseHeading(text)
	p.scan(text, headingEnd)
	p.parseInitialState()
	p.parseProgram()
	p.parseLocations()
	p.parseCondition()

	slices.SortFunc(p.places, comparePlaces)
	p.checkPlaces()
	p.checkSizes()
	return &p.test, p.err
}

// heading matches any text. Its groups are the architecture and the name, before
// which there may be a byte-order mark and comments.
var heading = regexp.MustCompile(`^[\s\x{FEFF}]*(?:(?s:\(\*.*?\*\))\s*)*(\w*)[ \t]*([^\s{"(;]*)`)

// parseHeading reads the architecture and the name, and returns the offset after them.
func (p *parser) parseHeading(text string) (end int) {
	match := heading.FindStringSubmatch(text)
	whole, architecture := match[0], match[1]
	p.name = match[2]
	line := 1 + strings.Count(whole, "\n")
	switch strings.ToUpper(architecture) {
	case "X86":
	case "X86_64":
		p.is64Bit = true
	case "AARCH64":
		p.isArm = true
	case "":
		p.fail(line, "a litmus test starts with its architecture and its name, as in X86 SB")
	default:
		p.fail(line, "architecture %.40s is not supported; lab reads X86, X86_64 and AArch64 tests", architecture)
	}
	return len(whole)
}

func (p *parser) parseInitialState() {
	p.expect("{")
	for !p.atEnd() && !p.at("}") {
		if !p.at(";") {
			p.parseDeclaration()
		}
		if !p.at("}") {
			p.expect(";")
		}
	}
	p.expect("}")
	p.accept(";")
}

// parseDeclaration reads a place, with an optional type and an optional value.
func (p *parser) parseDeclaration() {
	var declared *place
	// A name is a type unless what follows it shows that it is a place.
	startsWithPlace := !p.atIdentifier() || slices.Contains([]string{"=", ":", ";", "}"}, p.peek(1).text)
	if startsWithPlace {
		declared = p.parsePlace()
	} else {
		declaredType := p.parseType()
		p.accept("*")
		declared = p.parsePlace()
		declared.declaredType = declaredType
	}
	if p.at("=") {
		p.take()
		p.parseInitialValue(declared)
	}
}

func (p *parser) parseInitialValue(declared *place) {
	isAddress := p.at("&") || p.atIdentifier()
	if isAddress && !declared.isLocation() {
		p.accept("&")
		declared.pointsTo = p.parseLocation()
		return
	}
	declared.initial = p.parseNumber()
	// A location's value goes in the script's state table, which Lua itself evaluates.
	if declared.isLocation() && !fitsLuaNumber(declared.initial) {
		p.fail(p.previous.line, "%s is too large; a location must start within 2^53 of zero", p.previous.text)
	}
}

var intTypes = map[string]intType{
	"char":     {bits: 8},
	"int8_t":   {bits: 8},
	"uint8_t":  {bits: 8, unsigned: true},
	"short":    {bits: 16},
	"int16_t":  {bits: 16},
	"uint16_t": {bits: 16, unsigned: true},
	"int":      {bits: 32},
	"int32_t":  {bits: 32},
	"unsigned": {bits: 32, unsigned: true},
	"uint32_t": {bits: 32, unsigned: true},
	"long":     {bits: 64},
	"int64_t":  {bits: 64},
	"uint64_t": {bits: 64, unsigned: true},
}

func (p *parser) parseType() intType {
	name := p.take()
	parsed, ok := intTypes[strings.ToLower(name.text)]
	if !ok {
		p.fail(name.line, "type %s is not supported; use int, or one with a size such as uint64_t", name.text)
	}
	return parsed
}

// atThreadPrefix reports whether the next tokens are like the 0: of 0:EAX.
func (p *parser) atThreadPrefix() bool { return p.peek(1).text == ":" }

// parsePlace reads x, [x], 0:EAX or P0:EAX.
func (p *parser) parsePlace() *place {
	switch {
	case p.at("["):
		p.take()
		location := p.parseLocation()
		p.expect("]")
		return location
	case p.atThreadPrefix():
		thread, err := strconv.ParseUint(strings.TrimLeft(p.peek(0).text, "Pp"), 10, 16)
		if err != nil {
			p.failExpected("a thread's number")
		}
		p.take()
		p.expect(":")
		register, _ := p.parseRegister(int(thread))
		return register
	default:
		return p.parseLocation()
	}
}

func (p *parser) parseLocation() *place {
	if p.atRegister() || !p.atIdentifier() {
		p.failExpected("the name of a location")
	}
	name := p.take()
	location := p.internPlace(place{name: name.text, thread: noThread, line: name.line})
	// Fields are in lower case, so these two would become one.
	if location.name != name.text {
		p.fail(name.line, "locations %s and %s differ only in letter case; rename one", location.name, name.text)
	}
	return location
}

// internPlace returns the test's one place with that field, and adds it if it is new.
func (p *parser) internPlace(mentioned place) *place {
	field := mentioned.field()
	if known, ok := p.placesByField[field]; ok {
		return known
	}
	p.placesByField[field] = &mentioned
	p.places = append(p.places, &mentioned)
	return &mentioned
}

// refuseAddress fails if a place that was just read as a number holds an address.
// Addresses exist only while the test is parsed, and have no value in the script.
func (p *parser) refuseAddress(used *place) {
	if used.pointsTo != nil {
		p.fail(p.previous.line, "%s holds an address, so it can only be used to reach %s", used.field(), used.pointsTo.name)
	}
}

// parseNumber reads a decimal or hexadecimal number. One from 2^63 to 2^64-1
// becomes the negative number with the same bits.
func (p *parser) parseNumber() int64 {
	// So many digits are too large already, and reading more takes quadratic time.
	const maxDigits = 40
	word := p.peek(0)
	base := 10 // A leading zero does not mean octal.
	if strings.ContainsAny(word.text, "xX") {
		base = 0 // SetString then reads the prefix.
	}
	n, ok := new(big.Int).SetString(word.text[:min(len(word.text), maxDigits)], base)
	if !ok {
		p.failExpected("a number (only a register can start with an address)")
		return 0
	}
	p.take()
	if n.IsUint64() {
		return int64(n.Uint64())
	}
	if !n.IsInt64() {
		p.fail(word.line, "%.40s is too large for 64 bits", word.text)
	}
	return n.Int64()
}

// afterProgram lists the tokens that can start what follows the program.
var afterProgram = []string{"locations", "filter", "exists", "forall", "final", "observed", "~", "not", "("}

// parseProgram reads the row of threads' names, and then the rows of instructions.
func (p *parser) parseProgram() {
	for {
		p.expect(fmt.Sprintf("P%d", len(p.threads)))
		p.threads = append(p.threads, nil)
		if !p.at("|") {
			break
		}
		p.take()
	}
	p.expect(";")
	if p.isArm {
		p.beginArmProgram()
		defer p.endArmProgram()
	}
	for !p.atEnd() && !p.at(afterProgram...) {
		p.parseRow()
	}
}

// parseRow reads a cell for each thread. A cell may be empty.
func (p *parser) parseRow() {
	for thread := range p.threads {
		if thread > 0 {
			if !p.at("|") {
				p.failExpected(fmt.Sprintf("| and a cell for P%d", thread))
			}
			p.take()
		}
		if p.isArm {
			p.parseArmCell(thread)
		} else if !p.atEnd() && !p.at("|", ";") {
			p.threads[thread] = append(p.threads[thread], p.parseInstruction(thread))
		}
	}
	p.expect(";")
}

// checkPlaces refuses what only the whole test shows to be wrong with its places.
func (p *parser) checkPlaces() {
	for _, mentioned := range p.places {
		if mentioned.thread >= len(p.threads) {
			p.fail(mentioned.line, "%s is a register of P%d, which the test does not have", mentioned.field(), mentioned.thread)
		}
	}
	if len(p.observedPlaces()) == 0 {
		p.fail(p.conditionLine, "the test has no outcome; name a register or location in a condition, as in exists (x=1)")
	}
}
