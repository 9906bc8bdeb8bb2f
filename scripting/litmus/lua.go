package litmus

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// This file writes a test as a script. A location is a field of the state s, and a
// register is a local of its thread's actor. Each instruction becomes one line, so
// that a timeline can name it.

// script returns the Lua for the test, with those outcomes as the interesting ones.
func (t *test) script(interesting []string) string {
	var declarations, outcomeFields []string
	for _, p := range t.places {
		if p.isLocation() || p.observed {
			declarations = append(declarations, p.luaDeclaration())
		}
		if p.observed {
			outcomeFields = append(outcomeFields, p.field())
		}
	}

	var lua strings.Builder
	lua.WriteString("return {\n")
	if t.name != "" {
		fmt.Fprintf(&lua, "  name = %s,\n", luaString(t.name))
	}
	lua.WriteString("  mode = \"stress\",\n")
	lua.WriteString("  threads = 1,\n")
	model := "tso"
	if t.isArm {
		model = "arm"
	}
	fmt.Fprintf(&lua, "  model = %q,\n", model)
	fmt.Fprintf(&lua, "  state = %s,\n", luaTable(declarations))
	lua.WriteString("  actors = {\n")
	for thread := range t.threads {
		t.writeActor(&lua, thread)
	}
	lua.WriteString("  },\n")
	fmt.Fprintf(&lua, "  outcome = %s,\n", luaStringList(outcomeFields))
	if t.condition != "" {
		fmt.Fprintf(&lua, "  -- %s\n", t.condition)
	}
	if len(interesting) > 0 {
		fmt.Fprintf(&lua, "  interesting = %s,\n", luaStringList(interesting))
	}
	lua.WriteString("}\n")
	return lua.String()
}

// writeActor stores the observed registers last of all, where those stores cannot
// disturb the accesses under test.
func (t *test) writeActor(lua *strings.Builder, thread int) {
	const indent = "      "
	var registers []*place
	for _, p := range t.places {
		if p.thread == thread && (p.pointsTo == nil || p.written) {
			registers = append(registers, p)
		}
	}
	fmt.Fprintf(lua, "    P%d = function(s)\n", thread)
	for _, register := range registers {
		fmt.Fprintf(lua, "%slocal %s = %s\n", indent, register.name, luaInteger(register.initial))
	}
	code := t.threads[thread]
	for _, declaration := range armLocals(code) {
		fmt.Fprintf(lua, "%slocal %s\n", indent, declaration)
	}
	for position, instr := range code {
		fmt.Fprintf(lua, "%s%-32s %s%d: %s\n", indent, t.statement(code, position), originComment, instr.line, instr.text)
	}
	for _, register := range registers {
		if register.observed {
			fmt.Fprintf(lua, "%s%s = %s\n", indent, register.luaField(), t.converted(register.valueType(), register.name))
		}
	}
	lua.WriteString("    end,\n")
}

// statement returns the Lua for the instruction at a position.
func (t *test) statement(code []instruction, position int) string {
	if t.isArm {
		return t.armStatement(code, position)
	}
	instr := code[position]
	switch instr.op {
	case opMove:
		return t.assignment(instr, instr.dst.place, instr.src.luaValue())
	case opAdd:
		return t.addStatement(instr)
	case opExchange:
		return t.exchangeStatement(instr)
	case opFence:
		return "lab.fence()"
	case opNothing:
		return ""
	default:
		panic(fmt.Sprintf("litmus: unknown opcode %d", instr.op))
	}
}

func (t *test) addStatement(instr instruction) string {
	dst := instr.dst.place
	addend := instr.src.luaValue()
	switch {
	case !instr.locked:
		return t.assignment(instr, dst, instr.dst.luaValue()+" + "+addend)
	case t.mayWrap && instr.bits == 32:
		// An atomic's add has 64 bits, so a sum that wraps needs a compare-and-swap.
		sum := t.stored(instr, dst, "old + "+addend)
		return fmt.Sprintf("repeat local old = %s:load() until %s:cas(old, %s)", dst.luaField(), dst.luaField(), sum)
	default:
		return fmt.Sprintf("%s:add(%s)", dst.luaField(), addend)
	}
}

func (t *test) exchangeStatement(instr instruction) string {
	dst, register := instr.dst.place, instr.src.place
	newDst := t.stored(instr, dst, register.name)
	if dst.isLocation() {
		return t.assignment(instr, register, fmt.Sprintf("%s:swap(%s)", dst.luaField(), newDst))
	}
	return fmt.Sprintf("%s, %s = %s, %s", dst.name, register.name, newDst, t.stored(instr, register, dst.name))
}

// assignment returns a plain write of a value, by an instruction, to a place.
func (t *test) assignment(instr instruction, target *place, value string) string {
	value = t.stored(instr, target, value)
	switch {
	case !target.isLocation():
		return target.name + " = " + value
	case target.locked:
		return target.luaField() + ":store_plain(" + value + ")"
	default:
		return target.luaField() + " = " + value
	}
}

// stored returns what an instruction leaves in a place when it writes a value. A
// location holds a value of its type. A 32-bit write clears a register's upper half.
func (t *test) stored(instr instruction, target *place, value string) string {
	if target.isLocation() {
		return t.converted(target.valueType(), value)
	}
	return t.converted(intType{bits: instr.bits, unsigned: true}, value)
}

// converted is intType.convert for a Lua expression.
func (t *test) converted(to intType, value string) string {
	if !t.mayWrap || to.bits == 64 {
		return value
	}
	if constant, err := strconv.ParseInt(value, 10, 64); err == nil {
		return strconv.FormatInt(to.convert(constant), 10)
	}
	if to.unsigned {
		return "(" + value + ") % 0x100000000"
	}
	return "(" + value + " + 0x80000000) % 0x100000000 - 0x80000000"
}

// luaValue returns an expression that reads the operand, with no fence.
func (o operand) luaValue() string {
	switch {
	case o.isConstant():
		return luaInteger(o.constant)
	case !o.isLocation():
		return o.place.name
	case o.place.locked:
		return o.place.luaField() + ":load_plain()"
	default:
		return o.place.luaField()
	}
}

// luaDeclaration returns the place's entry in the state table.
func (p *place) luaDeclaration() string {
	key := p.field()
	if !p.fieldIsLuaName() {
		key = "[" + luaString(key) + "]"
	}
	initial := p.valueType().convert(p.initial)
	switch {
	case !p.isLocation(): // A register's field only receives its final value.
		return key + " = 0"
	case p.indexed:
		return fmt.Sprintf("%s = lab.array(1, lab.atomic(%d))", key, initial)
	case p.locked:
		return fmt.Sprintf("%s = lab.atomic(%d)", key, initial)
	default:
		return fmt.Sprintf("%s = %d", key, initial)
	}
}

// luaField returns the expression for the place's field of the state.
func (p *place) luaField() string {
	if p.fieldIsLuaName() {
		return "s." + p.field()
	}
	return "s[" + luaString(p.field()) + "]"
}

var luaKeywords = strings.Fields("and break do else elseif end false for function goto if in local nil not or repeat return then true until while")

// fieldIsLuaName is false for a register, whose field has a colon, and for a keyword.
func (p *place) fieldIsLuaName() bool {
	return p.isLocation() && !slices.Contains(luaKeywords, p.field())
}

// fitsLuaNumber reports whether a float64 is sure to hold v exactly.
func fitsLuaNumber(v int64) bool { return -1<<53 <= v && v <= 1<<53 }

// luaInteger returns a constant for an actor. An actor's arithmetic has all 64
// bits, so a large constant is computed from its halves.
func luaInteger(v int64) string {
	if fitsLuaNumber(v) {
		return strconv.FormatInt(v, 10)
	}
	return fmt.Sprintf("(%d * 0x100000000 + %d)", v>>32, uint32(v))
}

// luaString quotes text. strconv.Quote would not do, because Lua 5.1's only numeric
// escape is decimal.
func luaString(text string) string {
	var quoted strings.Builder
	for _, r := range text {
		if r < ' ' || r == '"' || r == '\\' {
			fmt.Fprintf(&quoted, `\%03d`, r)
		} else {
			quoted.WriteRune(r)
		}
	}
	return `"` + quoted.String() + `"`
}

func luaStringList(texts []string) string {
	quoted := make([]string, len(texts))
	for i, text := range texts {
		quoted[i] = luaString(text)
	}
	return luaTable(quoted)
}

// luaTable returns a constructor, on several lines if it is long.
func luaTable(items []string) string {
	const itemsPerLine = 6
	if len(items) <= itemsPerLine {
		return "{ " + strings.Join(items, ", ") + " }"
	}
	var lines strings.Builder
	for line := range slices.Chunk(items, itemsPerLine) {
		lines.WriteString("    " + strings.Join(line, ", ") + ",\n")
	}
	return "{\n" + lines.String() + "  }"
}
