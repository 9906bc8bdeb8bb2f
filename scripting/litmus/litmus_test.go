package litmus_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/contentionlab/contentionlab/lab/explain"
	"github.com/contentionlab/contentionlab/lab/runs"
	"github.com/contentionlab/contentionlab/scripting"
	"github.com/contentionlab/contentionlab/scripting/litmus"
)

// outcomes lists a test's fields, and then its outcomes: those that need a
// reordering are marked with *, and the interesting ones with !.
func outcomes(t *testing.T, text string) string {
	t.Helper()
	workloads, err := scripting.Load(t.Context(), runs.Request{File: "t.litmus", Script: text}, scripting.Options{})
	if err != nil {
		t.Fatal(err)
	}
	all, err := workloads[0].Explain(t.Context(), scripting.ExplainOptions{})
	if err != nil || !all[0].Complete {
		t.Fatalf("got %+v, %v", all, err)
	}
	list := strings.Join(all[0].OutcomeFields, ",")
	for _, o := range all[0].Outcomes {
		list += " " + o.Key
		if o.Model != explain.SC {
			list += "*"
		}
		if o.Grade == "interesting" {
			list += "!"
		}
	}
	return list
}

const crossed = `X86 crossed
"Each writes its own, then reads the other's {"
Note=(* not a comment
(* a comment (* within a comment *) { *)
{ left=0; [right]=0; }
 P0               | P1               ;
 MOV [left],$5    | MOV [right],$7   ;
 MOV EBX,[right]  | MOV EAX,[left]   ; (* the loads *)
exists (0:EBX=0 /\ 1:EAX=0)
`

const crossedOutcomes = "0:ebx,1:eax 0_0*! 0_5 7_0 7_5"

// meanings are tests, each with what outcomes should return for it.
var meanings = []struct{ name, text, want string }{
	{"store buffering", crossed, crossedOutcomes},
	{"CRLF and a byte-order mark", "\ufeff" + strings.ReplaceAll(crossed, "\n", "\r\n"), crossedOutcomes},
	{"a postscript", crossed + "<<\nshow 0 $\n>>\n", crossedOutcomes},
	{"lower case", strings.ToLower(crossed), crossedOutcomes},
	{"upper case", strings.ToUpper(crossed), crossedOutcomes},
	{"a fence, and an exchange that is one",
		`X86 t {1:EDX=1} P0|P1; MOV [x],$1|XCHG EDX,[y]; MFENCE|; MOV EAX,[y]|MOV EAX,[x]; ~exists 0:EAX=0 /\ 1:EAX=0`,
		"0:eax,1:eax 0_1 1_0 1_1"},
	{"AT&T, with types and herd7's order of fields",
		`X86_64 t {uint64_t y=2; int64_t 0:r8; int 0:rsi=3;} P0; movq (y),%r8; addl %esi,(a); movq %r8,%rdi; locations [y; 0:r8; 0:rdi;] forall [a]=3 /\ P0:rsi=3`,
		"0:rsi,0:rdi,0:r8,a,y 3_2_2_3_2!"},
	{"plain increments lose updates", `X86 t {} P0|P1; INC [n]|ADD [n],$2; exists not n=3`, "n 1! 2! 3"},
	{"locked ones do not", `X86_64 t {} P0|P1; lock incl (n)|lock; addl $2,(n); exists ~(n=3)`, "n 3"},
	{"one lock is not enough", `X86 t {} P0|P1; LOCK INC [n]|ADD [n],$2; exists n=1 \/ n=2`, "n 2! 3"},
	{"NOP", `X86 t {} P0; NOP; INC [x]; nop; exists x=1`, "x 1!"},
	{"registers alone", `X86 t {0:EAX=1} P0; MOV EBX,4; XCHG EAX,EBX; INC EBX; ADD EAX,EBX; locations [0:EAX; 0:EBX]`, "0:eax,0:ebx 6_2!"},
	{"implication binds tightest", `X86 t {} P0|P1; MOV [x],$1|MOV [x],$2; exists false /\ x=1 => true \/ x=2`, "x 1 2!"},
	{"one place against another", `X86 t {} P0|P1; MOV [x],$1|MOV EAX,[x]; exists 1:EAX != [x]`, "1:eax,x 0_1! 1_1"},
	{"names that Lua reserves", `X86 "t" {} P0|P1; MOV [end],$1|; final end=1; with tso: exists;`, "end 1!"},
	{"32 bits wrap",
		`X86 t {x=2147483647; y=0x7fffffff} P0; INC [x]; LOCK INC [y]; MOV EAX,$-1; exists x=0x80000000 /\ y=[x] /\ 0:EAX=-1`,
		"0:eax,x,y -1_-2147483648_-2147483648!"},
	{"a 32-bit write clears the upper half", `X86_64 t {uint64_t 0:rax; uint32_t x=-1} P0; movl (x),%eax; incl (x); movq $-2,(y); locations [0:rax; x; y]`,
		"0:rax,x,y 4294967295_0_-2!"},
	{"constants of 64 bits", `X86_64 t {uint64_t x; 0:rbx=0x123456789abcdef1} P0; movq %rbx,(x); movq $-9223372036854775807,(y); locations [y] forall x=0x123456789abcdef1`,
		"x,y 1311768467463790321_-9223372036854775807!"},
	{"addresses in registers", `X86_64 t {0:rdi=x; 0:rsi=y; int *1:rdi=&y; 1:rsi=x} P0|P1; movl $1,(%rdi)|movl $1,(%rdi); movl (%rsi),%eax|movl (%rsi),%eax; exists 0:rax=0 /\ 1:rax=0`,
		"0:rax,1:rax 0_0*! 0_1 1_0 1_1"},
	{"the same in X86", `X86 t (title); {0:ESI=x} ; P0; LOCK INC [ESI]; locations [x int;]`, "x 1!"},
	{"bytes and words", `X86_64 t {uint8_t x} P0|P1; movb $1,(x)|movb (x),%al; incw (y)|xchgw %ax,(y); exists 1:rax=1 /\ y=1`, "1:rax,y 0_1 0_2 1_0 1_1!"},
}

func TestMeaning(t *testing.T) {
	for _, c := range meanings {
		t.Run(c.name, func(t *testing.T) {
			if got := outcomes(t, c.text); got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

// refusals map a text to a pattern for its error, after the file's name.
var refusals = map[string]string{
	"":                                    `:1: .*starts with its architecture`,
	"\nPPC MP\n{}":                        `:2: architecture PPC is not supported`,
	"X86 t\nP0;":                          `:1: expected \{, but the file ends`,
	"X86 t\n{} (* open\nP0;":              `:2: .*no closing`,
	"X86 t\n{ float x; }":                 `:2: type float is not supported`,
	"X86 t\n{ y=x; }":                     `:2: .*only a register can start with an address`,
	"X86 t {0:EAX=x} P0;\nINC EAX;":       `:2: 0:eax holds an address`,
	"X86 t {0:EAX=x} P0;\nexists 0:EAX=0": `:2: 0:eax holds an address`,
	"X86 t {} P0;\nMOV EAX,$0x10000000000000000;":       `:2: .*too large for 64 bits`,
	"X86 t {} P0;\nobserved x=0;":                       `:2: observed is not supported`,
	"X86 t\n{ x=9007199254740993; }":                    `:2: .*too large`,
	"X86 t {}\nP1;":                                     `:2: expected P0`,
	"X86 t {} P0;\nCMPXCHG [x],EBX;":                    `:2: instruction CMPXCHG is not supported`,
	"X86 t {} P0;\nLOCK XADD [x],EBX;":                  `:2: instruction XADD is not supported`,
	"X86_64 t {} P0;\nmovb $128,(x); exists x=0":        `:2: movb \$128,\(x\): 8 bits are supported only`,
	"X86 t {} P0;\nL0: INC [x];":                        `:2: label L0`,
	"X86 t {} P0;\nMOV EAX,[EBX];":                      `:2: ebx holds no address`,
	"X86 t {} P0;\nMOV AX,[x];":                         `:2: .*register.*"AX"`,
	"X86 t {} P0;\nMOV [x],[y];":                        `:2: MOV \[x\],\[y\]: only one operand`,
	"X86 t {} P0;\nLOCK MOV [x],$1;":                    `:2: .*LOCK goes only with`,
	"X86_64 t {} P0;\nmovl (x),$1;":                     `:2: .*a constant cannot be written to`,
	"X86_64 t {} P0;\nmovl (x),%rax;":                   `:2: rax has 64 bits`,
	"X86 t {} P0|P1;\nINC [x];":                         `:2: expected \| and a cell for P1`,
	"X86 t {} P0; INC [x];\nINC [X];":                   `:2: .*differ only in letter case`,
	"X86 t {} P0; INC [x];":                             `:1: the test has no outcome`,
	"X86 t {} P0;\nexists 1:EAX=0":                      `:2: 1:eax is a register of P1`,
	"X86 t {} P0;\nfilter x=1 exists x=0":               `:2: filter is not supported`,
	"X86 t {} P0;\nexists x=0 y=0":                      `:2: expected the end of the file`,
	"X86_64 t {int64_t x=-1} P0;\nincl (x); exists x=0": `:2: incl \(x\): a 32-bit access to a 64-bit location`,
	"X86 t {} P0;\nexists" + strings.Repeat("(", 9999):  `:2: .*limit of 200`,
}

func TestRefusals(t *testing.T) {
	for text, want := range refusals {
		_, err := scripting.Translate("t.litmus", text)
		if err == nil || !regexp.MustCompile(`^t\.litmus`+want).MatchString(err.Error()) {
			t.Errorf("%.60q: got %v, want %s", text, err, want)
		}
	}
}

func TestRefusesATranslationThatIsTooLarge(t *testing.T) {
	_, err := scripting.Translate("t.litmus", "X86 t {} P0;"+strings.Repeat("INC [x];", 20000)+"exists x=0")
	if err == nil || !strings.Contains(err.Error(), "stands for is past the size limit") {
		t.Errorf("got %v", err)
	}
}

func TestWarnsOfAnIncompleteList(t *testing.T) {
	lua, err := litmus.Translate("t.litmus", `X86 t {} P0; INC [x]; exists ~x=0`, func(string) ([]string, bool, error) {
		return []string{"0", "1"}, false, nil
	})
	if err != nil || !strings.HasPrefix(lua, `print("warning`) || !strings.Contains(lua, `interesting = { "1" }`) {
		t.Errorf("got %v:\n%s", err, lua)
	}
}

func TestOrigin(t *testing.T) {
	lua, err := litmus.Translate("t.litmus", crossed, nil)
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for text := range strings.SplitSeq(lua, "\n") {
		if line, instruction, ok := litmus.Origin(text); ok {
			got = append(got, fmt.Sprint(line, " ", instruction))
		}
	}
	want := []string{"7 MOV [left],$5", "8 MOV EBX,[right]", "7 MOV [right],$7", "8 MOV EAX,[left]"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

// FuzzTranslate checks that a test is either refused at a line or becomes a script that loads.
func FuzzTranslate(f *testing.F) {
	for _, c := range meanings {
		f.Add(c.text)
	}
	f.Add(armTest("0:X1; x", "LDR W1,[X9]; CBZ W1,L; EOR W3,W1,W1; ADD X4,X8,W3,SXTW; CASAL W1,W3,[X4]; L: DMB ST", fencedWriter))
	placed := regexp.MustCompile(`^t\.litmus:[1-9]\d*: `)
	f.Fuzz(func(t *testing.T, text string) {
		lua, err := litmus.Translate("t.litmus", text, func(string) ([]string, bool, error) { return nil, true, nil })
		if err != nil {
			if !placed.MatchString(err.Error()) {
				t.Fatal(err)
			}
			return
		}
		_, err = scripting.Load(t.Context(), runs.Request{File: "t.lua", Script: lua}, scripting.Options{})
		if err != nil {
			t.Fatalf("%v\n%s", err, lua)
		}
	})
}
