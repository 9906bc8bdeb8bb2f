package litmus_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/contentionlab/contentionlab/scripting"
)

// armTest returns a test whose threads have x, y and z in X8, X9 and X10. A thread's instructions are separated by "; ".
func armTest(observed string, threads ...string) string {
	var initial, names []string
	var rows [][]string
	for thread, code := range threads {
		initial = append(initial, fmt.Sprintf("%[1]d:X8=x; %[1]d:X9=y; %[1]d:X10=z;", thread))
		names = append(names, fmt.Sprint("P", thread))
		for row, instruction := range strings.Split(code, "; ") {
			if row == len(rows) {
				rows = append(rows, make([]string, len(threads)))
			}
			rows[row][thread] = instruction
		}
	}
	text := "AArch64 t { " + strings.Join(initial, " ") + " } " + strings.Join(names, " | ") + " ;\n"
	for _, row := range rows {
		text += strings.Join(row, " | ") + " ;\n"
	}
	return text + "locations [" + observed + ";]"
}

// These threads keep their two accesses in order, so that a test shows what its other thread does.
const (
	fencedWriter    = "MOV W0,#1; STR W0,[X8]; DMB SY; STR W0,[X9]"
	fencedReader    = "LDR W1,[X9]; DMB SY; LDR W2,[X8]"
	fencedLoadStore = "LDR W1,[X9]; DMB SY; MOV W0,#1; STR W0,[X8]"
	fencedStoreLoad = "MOV W0,#1; STR W0,[X9]; DMB SY; LDR W1,[X8]"
)

// Each set of outcomes is herd7 7.58's, with * after those that sc.cat lacks.
func TestArmMeaning(t *testing.T) {
	for _, c := range []struct {
		name, observed, want string
		threads              []string
	}{
		{"loads pass each other", "1:X1; 1:X2", "0_0 0_1 1_0* 1_1", []string{fencedWriter, "LDR W1,[X9]; LDR W2,[X8]"}},
		{"an address dependency", "1:X1; 1:X2", "0_0 0_1 1_1", []string{fencedWriter, "LDR W1,[X9]; EOR W3,W1,W1; LDR W2,[X8,W3,SXTW]"}},
		{"an address that is computed first", "1:X1; 1:X2", "0_0 0_1 1_1", []string{fencedWriter, "LDR W1,[X9]; AND W3,W1,#0; ADD X4,X8,W3,SXTW; LDAPR W2,[X4]"}},
		{"a branch", "1:X1; 1:X2", "0_0 0_1 1_0* 1_1", []string{fencedWriter, "LDR W1,[X9]; CBNZ W1,L; L: LDR W2,[X8]"}},
		{"a branch and ISB", "1:X1; 1:X2", "0_0 0_1 1_1", []string{fencedWriter, "LDR W1,[X9]; CMP W1,#1; B.EQ L; L: ISB; LDR W2,[X8]"}},
		{"ISB alone", "1:X1; 1:X2", "0_0 0_1 1_0* 1_1", []string{fencedWriter, "LDR W1,[X9]; ISB; LDR W2,[X8]"}},
		{"a jump that skips", "1:X1; 1:X2", "0_8 1_0* 1_1", []string{fencedWriter, "MOV W2,#7; LDR W1,[X9]; CBZ W1,L; LDR W2,[X8]; B M; L: ADD W2,W2,#1; M: NOP"}},
		{"DMB LD", "1:X1; 1:X2", "0_0 0_1 1_1", []string{fencedWriter, "LDR W1,[X9]; DMB ISHLD; LDR W2,[X8]"}},
		{"LDAPR", "1:X1; 1:X2", "0_0 0_1 1_1", []string{fencedWriter, "LDAPR W1,[X9]; LDR W2,[X8]"}},
		{"a dependency through memory", "1:X1; 1:X2", "0_0 0_1 1_1", []string{fencedWriter, "LDR W1,[X9]; STR W1,[X10]; LDR W3,[X10]; EOR W3,W3,W3; LDR W2,[X8,W3,SXTW]"}},
		{"the result of a CAS may come from its operand", "1:X1; 1:X2", "0_0 0_1 1_0* 1_1", []string{fencedWriter, "MOV W1,#1; MOV W0,#2; CAS W1,W0,[X9]; EOR W3,W1,W1; LDR W2,[X8,W3,SXTW]"}},
		{"the result of LDADD does not depend on its operand", "1:X1; 1:X2", "0_0 0_1 1_0* 1_1", []string{fencedWriter, "LDR W1,[X9]; LDADD W1,W3,[X10]; LDR W2,[X8,W3,SXTW]"}},
		{"stores pass each other", "1:X1; 1:X2", "0_0 0_1 1_0* 1_1", []string{"MOV W0,#1; STR W0,[X8]; STR W0,[X9]", fencedReader}},
		{"DMB ST", "1:X1; 1:X2", "0_0 0_1 1_1", []string{"MOV W0,#1; STR W0,[X8]; DMB ST; STR W0,[X9]", fencedReader}},
		{"STLR", "1:X1; 1:X2", "0_0 0_1 1_1", []string{"MOV W0,#1; STR W0,[X8]; STLR W0,[X9]", fencedReader}},
		{"a store passes STLR", "1:X1; 1:X2", "0_0 0_1 1_0* 1_1", []string{"MOV W0,#1; STLR W0,[X8]; STR W0,[X9]", fencedReader}},
		{"SWPA does not hold back its write", "1:X1; 1:X2", "0_0 0_1 1_0* 1_1", []string{"MOV W0,#1; SWPA W0,W3,[X8]; STR W0,[X9]", fencedReader}},
		{"CASL", "1:X1; 1:X2", "0_0 0_1 1_1", []string{"MOV W0,#1; STR W0,[X8]; CASL W3,W0,[X9]", fencedReader}},
		{"a store passes a load", "0:X1; 1:X1", "0_0 0_1 1_0 1_1*", []string{"MOV W0,#1; LDR W1,[X8]; STR W0,[X9]", fencedLoadStore}},
		{"a data dependency", "0:X1; 1:X1", "0_0 0_1 1_0", []string{"MOV W0,#1; LDR W1,[X8]; EOR W3,W1,W1; ORR W3,W3,W0; STR W3,[X9]", fencedLoadStore}},
		{"a control dependency", "0:X1; 1:X1", "0_0 0_1 1_0", []string{"MOV W0,#1; LDR W1,[X8]; CBZ W1,L; L: STR W0,[X9]", fencedLoadStore}},
		{"an earlier address", "0:X1; 1:X1", "0_0 0_1 1_0", []string{"MOV W0,#1; LDR W1,[X8]; EOR W3,W1,W1; LDR W4,[X10,W3,SXTW]; STR W0,[X9]", fencedLoadStore}},
		{"the comparison of a CAS holds back a store", "0:X1; 1:X1", "0_0 0_1 1_0", []string{"MOV W0,#1; MOV W1,#1; CAS W1,W0,[X8]; EOR W3,W1,W1; ADD W3,W3,#1; STR W3,[X9]", fencedLoadStore}},
		{"a load before its thread's early store", "0:X1; 1:X1; y", "0_0_1 0_0_2 0_1_1* 0_1_2", []string{"MOV W0,#1; STR W0,[X9]; LDR W1,[X8]; STR W0,[X8]", "LDR W1,[X8]; DMB SY; MOV W0,#2; STR W0,[X9]"}},
		{"LDAR waits for STLR", "0:X1; 1:X1", "0_1 1_0 1_1", []string{"MOV W0,#1; STLR W0,[X8]; LDAR W1,[X9]", fencedStoreLoad}},
		{"LDAPR does not", "0:X1; 1:X1", "0_0* 0_1 1_0 1_1", []string{"MOV W0,#1; STLR W0,[X8]; LDAPR W1,[X9]", fencedStoreLoad}},
		{"SWPAL is a full barrier", "0:X1; 1:X1", "0_1 1_0 1_1", []string{"MOV W0,#1; STR W0,[X8]; SWPAL W0,W3,[X10]; LDR W1,[X9]", fencedStoreLoad}},
		{"a CASAL that fails is not", "0:X1; 1:X1", "0_0* 0_1 1_0 1_1", []string{"MOV W0,#1; STR W0,[X8]; MOV W3,#1; CASAL W3,W0,[X10]; LDR W1,[X9]", fencedStoreLoad}},
		{"a load takes its own store early", "0:X1; 1:X1", "0_0* 0_1 1_0 1_1", []string{"MOV W0,#1; STR W0,[X8]; LDAR W3,[X8]; LDR W1,[X9]", fencedStoreLoad}},
		{"DSB SY", "0:X1; 1:X1", "0_1 1_0 1_1", []string{"MOV W0,#1; STR W0,[X8]; DSB SY; LDR W1,[X9]", fencedStoreLoad}},
		{"SWPAL that discards its result is no barrier", "0:X1; 1:X1", "0_0* 0_1 1_0 1_1", []string{"MOV W0,#1; SWPAL W0,WZR,[X8]; LDR W1,[X9]", fencedStoreLoad}},
		{"STADD", "1:X1; 1:X2", "0_0 0_1 1_0* 1_1", []string{"MOV W0,#1; STR W0,[X8]; STADD W0,[X9]", fencedReader}},
		{"STADDL", "1:X1; 1:X2", "0_0 0_1 1_1", []string{"MOV W0,#1; STR W0,[X8]; STADDL W0,[X9]", fencedReader}},
		{"updates are atomic", "0:X1; 1:X1; x", "0_1_1 2_0_3", []string{"MOV W0,#1; LDADD W0,W1,[X8]", "MOV W0,#2; CAS W1,W0,[X8]"}},
		{"a write reaches all threads at once", "1:X1; 2:X1; 2:X2", "0_0_0 0_0_1 1_0_0 1_0_1 1_1_1", []string{"MOV W0,#1; STR W0,[X8]", "LDR W1,[X8]; STR W1,[X9]", "LDAR W1,[X9]; LDR W2,[X8]"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			want := strings.ToLower(strings.ReplaceAll(c.observed, "; ", ",")) + " " + c.want
			got := strings.ReplaceAll(outcomes(t, armTest(c.observed, c.threads...)), "!", "")
			if got != want {
				t.Errorf("got %q, want %q", got, want)
			}
		})
	}
}

func TestArmSizes(t *testing.T) {
	got := outcomes(t, armTest("0:X1; 0:X2; x; y", "MOV W0,#0; SUB W1,W0,#1; STR W1,[X8]; LDR W3,[X8]; ADD W2,W3,#2; MOV X4,#-2; STR X4,[X9]; STR WZR,[X10]"))
	if want := "0:x1,0:x2,x,y -1_1_-1_-2!"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestArmRefusals(t *testing.T) {
	for code, want := range map[string]string{
		"NOP; LDXR W0,[X8]":            `:3: instruction LDXR is not supported`,
		"CSEL W0,W1,W2,EQ":             `:2: instruction CSEL is not supported`,
		"DMB NSH":                      `:2: instruction DMB NSH is not supported`,
		"B.GT L; L:":                   `:2: instruction B.GT is not supported`,
		"L: NOP; CBZ W0,L":             `:3: label L: a jump back`,
		"CBZ W0,L":                     `:2: CBZ W0,L: P0 has no such label`,
		"L:; L:":                       `:3: P0 has the label L twice`,
		"LDR WZR,[X8]":                 `:2: LDR with WZR as its destination is not supported`,
		"STADD W0,[X8]; DMB LD":        `:2: STADD W0,\[X8\]: an update that discards what it reads is not supported before a barrier for loads`,
		"DSB ST":                       `:2: instruction DSB ST is not supported`,
		"LDR W0,[X1]":                  `:2: expected a register that holds an address`,
		"LDR W0,[X8,#4]":               `:2: offset 4: arrays are not supported`,
		"LDR W0,[X8],#4":               `:2: LDR W0,\[X8\]: this form`,
		"STR X9,[X8]":                  `:2: 0:x9 holds an address`,
		"ADD W0,W1,X2":                 `:2: X2 has 64 bits`,
		"CBZ W0,L; MOV X8,X9; L:":      `:3: 0:x8 holds an address, which an instruction that a jump may skip`,
		"MOV W0,#-1; LDADD W0,W1,[X8]": `:3: LDADD W0,W1,\[X8\]: a 32-bit LDADD`,
	} {
		_, err := scripting.Translate("t.litmus", armTest("x", code))
		if err == nil || !regexp.MustCompile(`^t\.litmus`+want).MatchString(err.Error()) {
			t.Errorf("%q: got %v, want %s", code, err, want)
		}
	}
}
