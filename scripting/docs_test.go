package scripting

import (
	"os"
	"strings"
	"testing"

	"github.com/contentionlab/contentionlab/scripting/internal/lua51"
)

func TestEveryNameIsDocumented(t *testing.T) {
	read := func(file string) string {
		text, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		return string(text)
	}
	annotations, manual := read("../editor/lab.d.lua"), read("../docs/scripts.md")
	if _, err := lua51.Parse("lab.d.lua", annotations); err != nil {
		t.Error(err)
	}
	functions := new(script).labFunctions()
	for name := range functions {
		if !strings.Contains(annotations, "\nfunction lab."+name+"(") || !strings.Contains(manual, "`lab."+name+"(") {
			t.Errorf("lab.%s is missing from the annotations or the manual", name)
		}
	}
	if n := strings.Count(annotations, "\nfunction lab."); n != len(functions) {
		t.Errorf("the annotations have %d functions, but lab has %d", n, len(functions))
	}
	for _, key := range workloadKeys {
		if !strings.Contains(annotations, "@field "+key) || !strings.Contains(manual, "`"+key) {
			t.Errorf("the key %s is missing from the annotations or the manual", key)
		}
	}
}
