package dashboard_test

import (
	"fmt"
	"reflect"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/contentionlab/contentionlab/internal/service/dashboard/dashboardtest"
	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/lab/condition"
	"github.com/contentionlab/contentionlab/lab/runs"
)

func TestSubmit(t *testing.T) {
	const okInUTF16 = "\xff\xfeo\x00k\x00"
	for _, test := range []struct {
		query, body string
		want        runs.Request
	}{
		{
			"?file=a.lua&set=n=1,2&seed=7", okInUTF16,
			runs.Request{File: "a.lua", Script: "ok", Seed: 7, Params: map[string]string{"n": "1,2"}},
		},
		{
			"?seed=0", "ok",
			runs.Request{File: "script.lua", Script: "ok"},
		},
		{
			"", `{"script": "ok", "seed": 0, "params": {"n": "1", "N": "2"}, "settings": {"threads": [1, 2]}}`,
			runs.Request{File: "script.lua", Script: "ok", Params: map[string]string{"n": "1", "N": "2"}, Settings: runs.Settings{Threads: []int{1, 2}}},
		},
	} {
		c := newClient(t)
		c.expect(201, `"id":1`, "POST /api/runs"+test.query, test.body)
		test.want.Kind = runs.Lua
		if stored := c.Lab.Runs(); len(stored) != 1 || !reflect.DeepEqual(stored[0].Request, test.want) {
			t.Errorf("%s %q: stored %+v, want %+v", test.query, test.body, stored, test.want)
		}
	}
}

func TestSubmitDrawsASeed(t *testing.T) {
	c := newClient(t)
	c.expect(201, `"sets":[]`, "POST /api/runs", "ok")
	c.expect(201, `"sets":[]`, "POST /api/runs", `{"script": "ok"}`)
	for _, run := range c.Lab.Runs() {
		if run.Seed == 0 {
			t.Errorf("run %d has no seed", run.ID)
		}
	}
}

func TestBadSubmissionsStoreNothing(t *testing.T) {
	c := newClient(t)
	for _, test := range []struct{ query, body, want string }{
		{"", dashboardtest.BrokenScript, "does not load"},
		{"", "", "no script"},
		{"?set=n", "ok", "a name and a value"},
		{"?seed=-1", "ok", "whole number"},
		{"", `{"scirpt": "ok"}`, "scirpt"},
		{"", `{"script": "ok", "index": 1}`, "index"},
		{"", `{"script": "ok"} {}`, "one script"},
		{"", `{"script": "ok"} }`, "one script"},
		{"?seed=1", `{"script": "ok"}`, "takes none"},

		// One of two values would be dropped.
		{"?set=n=1&set=n=2", "ok", "n is given twice"},
		{"?seed=1&seed=2", "ok", "seed is given more than once"},
		{"?token=a&token=b", "ok", "token is given more than once"},
		{"", `{"script": "a", "script": "b"}`, "script is given more than once"},
		{"", `{"script": "a", "seed": 1, "SEED": 2}`, "seed is given more than once"},
		{"", `{"script": "a", "params": {"n": "1", "\u006e": "2"}}`, "params.n is given more than once"},
		{"", `{"script": "a", "settings": {"threads": [1], "Threads": [2]}}`, "settings.threads is given more than once"},
	} {
		c.expect(400, test.want, "POST /api/runs"+test.query, test.body)
	}
	c.expect(413, "8 MiB", "POST /api/runs", strings.Repeat("-", 8<<20+1))
	if stored := c.Lab.Runs(); len(stored) != 0 {
		t.Errorf("stored %+v", stored)
	}
}

func TestListShowAndCancel(t *testing.T) {
	c := newClient(t)
	for i := range 60 {
		c.Lab.Add(runs.Run{Result: lab.Result{Name: fmt.Sprint("n", i%2), Status: lab.Queued}})
	}
	c.expect(200, `"status":"cancelled"`, "POST /api/runs/3/cancel", "")
	c.expect(200, `"status":"cancelled"`, "GET /api/runs/3", "")
	for query, lines := range map[string]int{"": 20, "limit=100": 60, "status=cancelled": 1, "name=n1&before=7": 3, "name=none": 0} {
		got := c.expect(200, "", "GET /api/runs?"+query, "")
		if strings.Count(got.body, "\n") != lines {
			t.Errorf("%s: want %d lines, got\n%s", query, lines, got.body)
		}
	}
	c.expect(200, "before=11", "GET /", "") // the link to the second page
	c.expect(404, "no such run", "GET /api/runs/61", "")
	c.expect(404, "No such run", "GET /compare?a=1&b=61", "")
	c.expect(404, "not a call", "GET /api/runs/3/cancel", "")
}

func TestBadQueries(t *testing.T) {
	c := newClient(t)
	for path, want := range map[string]string{
		"/api/runs/x":                     "whole number",
		"/api/runs?limit=0":               "whole number",
		"/api/runs?limit=1001":            "before=ID",
		"/api/runs?status=ok":             "passed",
		"/api/runs?nmae=a":                "did you mean name",
		"/api/runs?name=a&name=b":         "more than once",
		"/api/runs?name=%":                "percent-encode",
		"/api/poll?until=a&until=b":       "more than once",
		"/api/poll?until=done&timeout=5":  "not a duration",
		"/api/poll?until=done&timeout=1d": "limit of 5m0s",
		"/compare?a=1&a=2":                "more than once",
	} {
		c.expect(400, want, "GET "+path, "")
	}
}

func TestPoll(t *testing.T) {
	c := newClient(t)
	for query, want := range map[string]condition.Query{
		"name=n&new=true&until=a&find=b&fail-if=c&for=2s&every=1s&run=4&timeout=1ms": {
			Run: 4, Name: "n", New: true, Until: "a", Find: "b", FailIf: "c", For: 2 * time.Second, Every: time.Second,
		},
		"until=done&timeout=0s": {Until: "done", Once: true},
	} {
		received := make(chan condition.Query)
		go func() { received <- <-c.Lab.Polls }()
		c.expect(200, `"verdict":"timed_out"`, "GET /api/poll?"+query, "")
		if t.Failed() {
			return // the poll may not have reached the lab
		}
		if got := <-received; got != want {
			t.Errorf("got %+v, want %+v", got, want)
		}
	}
}

func TestWaitingPollsAreBoundedAndEndWithTheServer(t *testing.T) {
	c := newClient(t)
	var waiting sync.WaitGroup
	for range 256 {
		waiting.Go(func() { c.send("GET /api/poll?until=done&timeout=5m", "") })
		<-c.Lab.Polls
	}
	c.expect(429, "256 polls", "GET /api/poll?until=done", "")
	c.expect(201, "queued", "POST /api/runs", "ok")
	c.Stop()
	waiting.Wait()
}
