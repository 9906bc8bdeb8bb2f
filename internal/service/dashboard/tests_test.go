package dashboard_test

import (
	"testing"

	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/lab/explain"
	"github.com/contentionlab/contentionlab/lab/runs"
)

func TestAGoTestIsShownButNeitherComparedNorSubmitted(t *testing.T) {
	c := newClient(t)
	c.Lab.Add(runs.Run{
		Result:  lab.Result{Name: "TestStop", Mode: runs.Explore, Status: lab.Hung, Schedules: 1400},
		Request: runs.Request{Kind: runs.Test, Package: "example.com/pool"},
		Finding: &runs.Finding{Replay: "TOKEN", Threads: []string{"the test"}, Steps: []explain.Step{{Thread: 1, Action: "waits for <-ch"}}},
	})
	c.expect(200, "example.com/pool", "GET /", "")
	c.expect(200, "1,400", "GET /", "")
	c.expect(200, "waits for &lt;-ch", "GET /runs/1", "")
	c.expect(200, "--replay TOKEN", "GET /runs/1", "")
	c.expect(200, `"schedules":1400`, "GET /api/runs/1", "")
	c.expect(400, "measures nothing", "GET /compare?a=1&b=1", "")
	for _, field := range []string{`"kind": "test"`, `"package": "."`, `"test": {}`} {
		c.expect(400, "unknown field", "POST /api/runs", `{"script": "ok", `+field+`}`)
	}
}
