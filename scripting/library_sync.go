package scripting

import (
	"slices"

	lua "github.com/yuin/gopher-lua"

	"github.com/contentionlab/contentionlab/internal/base/duration"
	"github.com/contentionlab/contentionlab/scripting/internal/compile"
	"github.com/contentionlab/contentionlab/scripting/internal/ir"
)

// This file has lab.select, lab.threads and the functions on bits, for hooks and the top level.

// labSelect takes the first case that is ready. No thread runs beside a hook, so
// one that is not ready never will be, and a timeout wins at once.
func labSelect(l *lua.LState) int {
	count := l.GetTop()
	giveUp, mayGiveUp := l.Get(count).(lua.LString)
	if mayGiveUp {
		count--
		if _, err := duration.Parse(string(giveUp)); err != nil && giveUp != "default" {
			l.RaiseError(`the last argument of lab.select: %v, or "default"`, err)
		}
	}
	var cases []hookCase
	for number := 1; number <= count; number++ {
		cases = append(cases, readCase(l, number))
	}

	results := func(number int, v int64, ok bool) int {
		l.Push(lua.LNumber(number))
		l.Push(lua.LNumber(v))
		l.Push(lua.LBool(ok))
		return 3
	}
	for i, c := range cases {
		if c.channel.proxy == nil {
			continue
		}
		v, ok, done := c.channel.try(l, c.op, c.sent, 0)
		if done {
			return results(i+1, v, ok)
		}
	}
	if !mayGiveUp {
		l.RaiseError(`no case of lab.select is ready, and no thread runs beside a hook, so it would wait for ever; add "default"`)
	}
	return results(count+1, 0, false)
}

// A hookCase is one case of lab.select. Its channel is the zero part if the script gave nil or false.
type hookCase struct {
	channel part
	op      ir.Op
	sent    int64
}

func readCase(l *lua.LState, number int) hookCase {
	c := hookCase{op: ir.Recv}
	subject := l.Get(number)
	if table, isSend := subject.(*lua.LTable); isSend {
		sent, ok := whole(table.RawGetInt(2))
		if table.RawGetInt(2) == lua.LTrue { // as in an actor
			sent, ok = 1, true
		}
		if !ok || table.RawGetInt(3) != lua.LNil {
			l.RaiseError("case %d of lab.select must be { channel, integer } to send", number)
		}
		c = hookCase{op: ir.Send, sent: sent}
		subject = table.RawGetInt(1)
	}
	if lua.LVIsFalse(subject) {
		return c
	}
	channel, ok := cellOf(subject)
	if !ok || channel.declared().Kind != ir.Chan {
		l.RaiseError("case %d of lab.select must be a channel of the state or { channel, value }, not %s", number, describe(subject))
	}
	c.channel = channel
	return c
}

// labThreads returns lab.threads. A hook that belongs to no set has it only if all sets agree.
func (s *script) labThreads(l *lua.LState) int {
	if s.hooks == nil {
		l.RaiseError("lab.threads is not known at the top level, since each set has its own; read it in an actor or a hook")
	}
	if s.hooks.threads > 0 {
		return s.hooks.threads
	}
	counts := slices.Compact(s.hooks.workload.Outline().Threads)
	if len(counts) != 1 || s.req.Settings.PoolSize {
		l.RaiseError("lab.threads is not known in %s, which serves sets of several sizes; read it in an actor, end_of_cycle or end_of_set",
			hookNames[s.hooks.proxy.hook])
	}
	return counts[0]
}

// bitFunction returns one of compile.BitFunctions for Lua.
func bitFunction(name string, f compile.BitFunction) lua.LGFunction {
	role := "an argument of " + name
	return func(l *lua.LState) int {
		takes(l, f.Least, f.Most, f.Usage)
		if f.Most == 1 {
			l.Push(lua.LNumber(-1))
		}
		result := integer(l, 1, role)
		for arg := 2; arg <= l.GetTop(); arg++ {
			operand := integer(l, arg, role)
			if f.Shifts() && operand < 0 {
				l.RaiseError("%s%d", compile.NegativeShift, operand)
			}
			result, _ = ir.Eval(f.Op, 0, result, operand) // only a division can fail
		}
		// A rounded result would have wrong bits, and nothing would show it.
		if kept, ok := compile.Whole(float64(result)); !ok || kept != result {
			l.RaiseError("%s gives %d, which a Lua number cannot hold exactly; compute it in an actor or in outcome", name, result)
		}
		l.Push(lua.LNumber(result))
		return 1
	}
}
