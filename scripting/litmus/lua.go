package litmus

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// lua writes the script.
func (t *test) lua(interesting []string) string {
	var state, outcome, keys []string
	for _, at := range t.places {
		if at.thread == inMemory || at.observed {
			state = append(state, at.declaration())
		}
		if at.observed {
			outcome = append(outcome, quote(at.field()))
		}
	}
	for _, key := range interesting {
		keys = append(keys, quote(key))
	}

	var b strings.Builder
	b.WriteString("return {\n")
	if t.name != "" {
		fmt.Fprintf(&b, "  name = %s,\n", quote(t.name))
	}
	fmt.Fprintf(&b, "  mode = \"stress\",\n  threads = 1,\n  state = %s,\n  actors = {\n", table(state))
	for thread := range t.threads {
		t.writeActor(&b, thread)
	}
	fmt.Fprintf(&b, "  },\n  outcome = %s,\n", table(outcome))
	if t.condition != "" {
		fmt.Fprintf(&b, "  -- %s\n", t.condition)
	}
	if len(keys) > 0 {
		fmt.Fprintf(&b, "  interesting = %s,\n", table(keys))
	}
	return b.String() + "}\n"
}

// writeActor keeps registers in locals, and stores the observed ones last of
// all, where they cannot disturb the accesses under test.
func (t *test) writeActor(b *strings.Builder, thread int) {
	const indent = "      "
	registers := slices.DeleteFunc(slices.Clone(t.places), func(at *place) bool { return at.thread != thread || at.points != nil })
	fmt.Fprintf(b, "    P%d = function(s)\n", thread)
	for _, at := range registers {
		fmt.Fprintf(b, "%slocal %s = %s\n", indent, at.name, literal(at.init))
	}
	for _, in := range t.threads[thread] {
		fmt.Fprintf(b, "%s%-32s %s%d: %s\n", indent, t.statement(in), originMark, in.line, in.text)
	}
	for _, at := range registers {
		if at.observed {
			fmt.Fprintf(b, "%s%s = %s\n", indent, at.cell(), t.convert(at.typ(), at.name))
		}
	}
	b.WriteString("    end,\n")
}

func (t *test) statement(in instr) string {
	if in.op == mfence {
		return "lab.fence()"
	}
	dst, src := in.dst.place, in.src.read()
	switch {
	case in.op == mov:
		return dst.assign(t.fit(in, dst, src))
	case in.op == xchg && in.locked:
		return in.src.place.assign(t.fit(in, in.src.place, dst.cell()+":swap("+t.fit(in, dst, src)+")"))
	case in.op == xchg:
		return fmt.Sprintf("%s, %s = %s, %s", dst.name, src, t.fit(in, dst, src), t.fit(in, dst, dst.name))
	case !in.locked:
		return dst.assign(t.fit(in, dst, in.dst.read()+" + "+src))
	case t.wraps && in.bits == 32:
		return fmt.Sprintf("repeat local old = %s:load() until %[1]s:cas(old, %s)", dst.cell(), t.fit(in, dst, "old + "+src))
	default:
		return dst.cell() + ":add(" + src + ")"
	}
}

// fit returns what the instruction leaves in a place when it writes the value.
// A location holds a value of its type; a 32-bit write clears a register's upper half.
func (t *test) fit(in instr, at *place, value string) string {
	if at.thread == inMemory {
		return t.convert(at.typ(), value)
	}
	return t.convert(intType{bits: in.bits, unsigned: true}, value)
}

func (t *test) convert(typ intType, value string) string {
	if !t.wraps || typ.bits == 64 {
		return value
	}
	if constant, err := strconv.ParseInt(value, 10, 64); err == nil {
		return strconv.FormatInt(typ.convert(constant), 10)
	}
	if typ.unsigned {
		return "(" + value + ") % 0x100000000"
	}
	return "(" + value + " + 0x80000000) % 0x100000000 - 0x80000000"
}

// literal spells a constant in an actor, whose arithmetic has all 64 bits.
func literal(v int64) string {
	if exact(v) {
		return strconv.FormatInt(v, 10)
	}
	return fmt.Sprintf("(%d * 0x100000000 + %d)", v>>32, uint32(v))
}

func (o operand) read() string {
	switch {
	case o.place == nil:
		return literal(o.value)
	case !o.inMemory():
		return o.place.name
	case o.place.locked:
		return o.place.cell() + ":load_plain()"
	default:
		return o.place.cell()
	}
}

func (p *place) assign(value string) string {
	switch {
	case p.thread != inMemory:
		return p.name + " = " + value
	case p.locked:
		return p.cell() + ":store_plain(" + value + ")"
	default:
		return p.cell() + " = " + value
	}
}

func (p *place) declaration() string {
	switch init := p.typ().convert(p.init); {
	case p.thread != inMemory:
		return p.key() + " = 0"
	case p.locked:
		return fmt.Sprintf("%s = lab.atomic(%d)", p.key(), init)
	default:
		return fmt.Sprintf("%s = %d", p.key(), init)
	}
}

var keywords = strings.Fields("and break do else elseif end false for function goto if in local nil not or repeat return then true until while")

// key spells the place's field in a table constructor.
func (p *place) key() string {
	if p.thread != inMemory || slices.Contains(keywords, p.field()) {
		return "[" + quote(p.field()) + "]"
	}
	return p.field()
}

func (p *place) cell() string {
	if key := p.key(); key[0] == '[' {
		return "s" + key
	}
	return "s." + p.field()
}

// quote returns a Lua 5.1 string, whose only numeric escape is decimal.
func quote(text string) string {
	var b strings.Builder
	for _, r := range text {
		if r < unicode.MaxASCII && (r < ' ' || r == '"' || r == '\\') {
			fmt.Fprintf(&b, `\%03d`, r)
		} else {
			b.WriteRune(r)
		}
	}
	return `"` + b.String() + `"`
}

// table returns a constructor, on several lines if it is long.
func table(items []string) string {
	const perLine = 6
	if len(items) <= perLine {
		return "{ " + strings.Join(items, ", ") + " }"
	}
	var b strings.Builder
	for line := range slices.Chunk(items, perLine) {
		b.WriteString("    " + strings.Join(line, ", ") + ",\n")
	}
	return "{\n" + b.String() + "  }"
}
