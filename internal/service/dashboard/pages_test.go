package dashboard_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/contentionlab/contentionlab/internal/service/queue/queuetest"
	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/lab/results"
	"github.com/contentionlab/contentionlab/lab/runs"
)

func named(name string, status lab.Status) runs.Run {
	return runs.Run{Result: lab.Result{Name: name, Status: status}}
}

// expectRedirect checks where a page sends the browser.
func (c client) expectRedirect(request, to string) {
	c.t.Helper()
	if got := c.expect(302, "", request, "").header.Get("Location"); got != to {
		c.t.Errorf("%s leads to %q, want %q", request, got, to)
	}
}

func TestAWrongAddressLeadsOn(t *testing.T) {
	c := newClient(t)
	c.expectRedirect("GET /runs", "/")
	c.expectRedirect("GET /runs/?name=a", "/?name=a")
	c.expect(404, `<a href="/">History</a>`, "GET /missing", "")
	c.expect(404, "No such run", "GET /runs/1", "")
	c.expect(401, c.Lab.Store().Path()+".token", "GET /", "", noToken)
}

func TestARunSaysWhatItWaitsFor(t *testing.T) {
	c := newClient(t)
	first := named("first", lab.Queued)
	first.Settings = runs.Settings{PoolSize: true, Duration: time.Hour}
	c.Lab.Add(first, named("second", lab.Queued), named("third", lab.Queued))
	c.expect(200, "About to start.", "GET /runs/1", "")
	c.expect(200, "Waits for 2 older queued runs.", "GET /runs/3", "")

	c.Lab.Update(1, runs.Update{Result: &lab.Result{Status: lab.Running}})
	c.expect(200, "with up to ", "GET /runs/1", "")
	c.Lab.Update(1, runs.Update{Result: &lab.Result{Status: lab.Running, Left: 90 * time.Second}})
	c.expect(200, "Waits for run 1 (first, with about 1m30s left), and then for 1 older queued run.", "GET /runs/3", "")
}

func TestRecordsArePaged(t *testing.T) {
	c := newClient(t)
	c.Lab.Add(named("a", lab.Running))
	c.Lab.Update(1, runs.Update{Records: queuetest.Numbers(1, 120)})
	c.Lab.Update(1, runs.Update{Records: queuetest.Numbers(121, 250)})
	c.expect(200, "Records 226 to 250 of 250", "GET /runs/1", "")
	c.expect(200, "Records 250 to 250 of 250", "GET /runs/1?records=9223372036854775807&log=9", "")
	middle := c.expect(200, "Records 101 to 200 of 250", "GET /runs/1?records=101", "").body
	for value, want := range map[string]bool{"100": false, "101": true, "200": true, "201": false} {
		if strings.Contains(middle, `data-title="Value">`+value+"<") != want {
			t.Errorf("record %s is on the second page: want %v", value, want)
		}
	}
}

func TestChoosingRunsToCompare(t *testing.T) {
	c := newClient(t)
	c.expect(200, "Give the ids", "GET /compare", "")
	for range 3 {
		c.Lab.Add(named("a", lab.Passed))
	}
	c.expect(200, "Run 3 against run 2", "GET /compare", "")
	c.expect(200, `href="/compare?a=1&amp;b=2"`, "GET /runs/2", "")
	c.expectRedirect("GET /compare?run=3&run=1", "/compare?a=1&b=3")
	c.expect(200, `value="2"></label>`, "GET /compare?run=2", "")
	c.expect(400, "takes two", "GET /compare?run=1&run=2&run=3", "")
}

func TestHistoryIsPagedBothWays(t *testing.T) {
	c := newClient(t)
	for range 7 {
		c.Lab.Add(named("a", lab.Queued))
	}
	if first := c.expect(200, `id="older" href="/?before=6&amp;limit=2&amp;name=A"`, "GET /?limit=2&name=+A", ""); strings.Contains(first.body, `id="newer"`) {
		t.Error("the first page has a newer one")
	}
	c.expect(200, `id="newer" href="/?limit=2"`, "GET /?limit=2&before=6", "")
	c.expect(200, `id="newer" href="/?before=6&amp;limit=2"`, "GET /?limit=2&before=4", "")
}

func TestASuiteIsOneRowAndOnePage(t *testing.T) {
	c := newClient(t)
	suite := []runs.Run{named("plain", lab.Passed), named("fenced", lab.Queued)}
	for i := range suite {
		suite[i].Request = runs.Request{File: "lock_order.lua", Script: "return suite", InSuite: true}
	}
	c.Lab.Add(suite...)
	c.Lab.Add(named("other", lab.Queued))
	c.expect(200, `<a href="/runs/1/group">lock_order (2 runs)</a>`, "GET /?name=lock_order", "")
	c.expect(200, `aria-label="Pick run 2"`, "GET /?group=1", "")
	c.expect(200, `href="/runs/2/group"`, "GET /runs/2", "")
	c.expect(200, "1 of 2 runs ended", "GET /runs/2/group", "")
	c.expect(200, "return suite", "GET /runs/2/group", "")
	c.expectRedirect("GET /runs/3/group", "/runs/3")

	c.expect(200, `"status":"cancelled"`, "POST /api/runs/1/group/cancel", "")
	c.expect(200, `"name":"other"`, "GET /api/runs?status=queued", "")
	if listed := c.expect(200, "fenced", "GET /api/runs?group=1-2", ""); strings.Contains(listed.body, "other") {
		t.Errorf("the group has another's run: %s", listed.body)
	}
	c.expect(404, "no run or group", "GET /api/poll?until=done&group=9", "")
}

func TestManyTestsArePagedWithFailuresFirst(t *testing.T) {
	c := newClient(t)
	tests := make([]runs.Run, 502)
	for i := range tests {
		tests[i] = named(fmt.Sprint("Test", i), lab.Queued)
		tests[i].Request = runs.Request{Kind: runs.Test, Package: fmt.Sprint("p", i/300)}
	}
	tests[501].Status = lab.Hung
	c.Lab.Add(tests...)
	first := c.expect(200, "Tests 1 to 500 of 502", "GET /runs/1/group", "").body
	if hung := strings.Index(first, ">Test501<"); hung < 0 || hung > strings.Index(first, ">Test300<") {
		t.Error("the test that hung is not the first")
	}
	c.expect(200, ">Test299<", "GET /runs/1/group?tests=501", "")
	c.expect(200, "p0: 300 tests", "GET /runs/1/group?tests=501", "")
}

func TestRunsThatTookTurnsLeadToTheirComparison(t *testing.T) {
	c := newClient(t)
	b, a := named("new", lab.Passed), named("old", lab.Passed)
	b.Turns = &results.Turns{Side: "B", Match: 1, Runs: 2}
	a.Turns = &results.Turns{Side: "A", Match: 1, Runs: 2}
	c.Lab.Add(b, a)
	for _, path := range []string{"/runs/1", "/runs/2", "/runs/1/group"} {
		c.expect(200, `href="/compare?a=2&amp;b=1"`, "GET "+path, "")
	}
}
