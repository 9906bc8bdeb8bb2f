package litmus

// This file lists the AArch64 instructions that a test may use.

// An armMnemonic has the name of a Lua function or method, or an operator, in lua.
type armMnemonic struct {
	op         opcode
	lua, order string
	// noResult marks an update that has no destination, which is short for one with WZR or XZR there.
	noResult bool
}

var armMnemonics = listArmMnemonics()

func listArmMnemonics() map[string]armMnemonic {
	all := map[string]armMnemonic{
		"mov":    {op: opMove},
		"add":    {op: opCompute, lua: "+"},
		"sub":    {op: opCompute, lua: "-"},
		"and":    {op: opCompute, lua: "lab.band"},
		"orr":    {op: opCompute, lua: "lab.bor"},
		"eor":    {op: opCompute, lua: "lab.bxor"},
		"cmp":    {op: opCompare},
		"ldr":    {op: opLoad, order: "relaxed"},
		"ldapr":  {op: opLoad, order: "acquire"},
		"ldar":   {op: opLoad},
		"str":    {op: opStore, order: "relaxed"},
		"stlr":   {op: opStore},
		"dmb":    {op: opFence},
		"dsb":    {op: opFence},
		"isb":    {op: opFence, order: "isb"},
		"nop":    {op: opNothing},
		"stadd":  {op: opUpdate, lua: "fetch_add", order: "relaxed", noResult: true},
		"staddl": {op: opUpdate, lua: "fetch_add", order: "release", noResult: true},
		"b":      {op: opJump},
		"cbz":    {op: opJump, lua: "=="},
		"cbnz":   {op: opJump, lua: "~="},
	}
	for name, method := range map[string]string{"swp": "swap", "ldadd": "fetch_add", "cas": "compare_exchange"} {
		for suffix, order := range map[string]string{"": "relaxed", "a": "acquire", "l": "release", "al": "acq_rel"} {
			all[name+suffix] = armMnemonic{op: opUpdate, lua: method, order: order}
		}
	}
	return all
}

// barrierOrders has the argument of lab.fence for each option of DMB. All threads share the inner domain.
// Among ordinary accesses DSB orders the same, except that DSB ST also holds back later loads.
var barrierOrders = map[string]string{
	"sy": "", "ish": "", "osh": "",
	"ld": "acquire", "ishld": "acquire", "oshld": "acquire",
	"st": "dmb_st", "ishst": "dmb_st", "oshst": "dmb_st",
}

// withoutAcquire has the order that an update is left with if it discards what it reads.
var withoutAcquire = map[string]string{"relaxed": "relaxed", "acquire": "relaxed", "release": "release", "acq_rel": "release"}

const armInstructions = "MOV, ADD, SUB, AND, ORR, EOR, CMP, LDR, LDAR, LDAPR, STR, STLR, " +
	"SWP, LDADD and CAS with A, L or AL, STADD, STADDL, DMB, DSB, ISB, NOP, B, B.EQ, B.NE, CBZ and CBNZ"
