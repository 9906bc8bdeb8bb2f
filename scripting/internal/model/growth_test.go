//go:build !race

// These searches run on one goroutine, so the race detector would only slow them.

package model_test

import (
	"strings"
	"testing"

	"github.com/contentionlab/contentionlab/lab"
)

// The model beside a run has a budget of work, so these do not depend on the clock.
func TestAValueThatGrowsWithoutEndIsNamed(t *testing.T) {
	const spin = "while s.n:swap(1) == 1 do\n"
	for body, blamed := range map[string]string{
		spin + "n = n + 1; if n > 3 then lab.yield(); s.a:load() end end": "the local n grows without end at t.lua:2",
		spin + "n = n - 2; for _ = 1, 2 do s.a:load() end end; s.b = n":   "the local n grows without end at t.lua:2",
		spin + "s.a:add(1) end":                                                            "s.a grows without end at t.lua:2",
		spin + "s.nodes[id].next = s.nodes[id].next + 1 end":                               "s.nodes[i].next grows without end at t.lua:2",
		spin + "n = n + 1; if n > 1e9 then n = 0; s.a:load() end end":                      "",
		spin + "n = n + 1; if n > 1e9 then break end end":                                  "",
		"for _ = 1, 3000 do n = n + 1; s.a = s.a + 1 end; s.b = n":                         "",
		"while s.a < 3000 do s.a = s.a + 1 end":                                            "",
		"for _ = 1, 3000 do repeat local old = s.a:load() until s.a:cas(old, old + 1) end": "",
	} {
		// The last actor's fault makes the run keep its incomplete model.
		w := loadActors(t, "{ function(s, id) local n = 0; "+body+`; s.n = 0 end, copies = 2 }, function() error("stop") end`)
		result, err := w.Run(t.Context())
		if err != nil || result.Status != lab.Failed {
			t.Fatal(result.Status, err)
		}
		model := result.Sets[0].Model
		if model.Complete || !strings.Contains(model.Incomplete, blamed) || blamed == "" && strings.Contains(model.Incomplete, "grows") {
			t.Errorf("%s: got %q, want %q", body, model.Incomplete, blamed)
		}
	}
}
