package dashboard_test

import (
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/contentionlab/contentionlab/internal/service/dashboard"
	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/lab/condition"
	"github.com/contentionlab/contentionlab/lab/runs"
)

// memory is a Lab that runs nothing, so that a test decides how each run goes on.
type memory struct {
	mu      sync.Mutex
	runs    []runs.Run
	queries chan condition.Query
}

func (m *memory) Submit(_ context.Context, reqs ...runs.Request) ([]runs.Run, error) {
	if reqs[0].Script == "broken" {
		return nil, runs.ErrScript
	}
	return []runs.Run{m.add(runs.Run{Request: reqs[0], Result: lab.Result{Status: lab.Queued}})}, nil
}

func (m *memory) add(r runs.Run) runs.Run {
	m.mu.Lock()
	defer m.mu.Unlock()
	r.ID = int64(len(m.runs) + 1)
	m.runs = append(m.runs, r)
	return r
}

func (m *memory) edit(id int64, change func(*runs.Run)) (runs.Run, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if id > int64(len(m.runs)) {
		return runs.Run{}, runs.ErrNotFound
	}
	change(&m.runs[id-1])
	return m.runs[id-1], nil
}

func (m *memory) Get(_ context.Context, id int64) (runs.Run, error) {
	return m.edit(id, func(*runs.Run) {})
}

func (m *memory) Cancel(_ context.Context, id int64) (runs.Run, error) {
	return m.edit(id, func(r *runs.Run) { r.Status = lab.Cancelled })
}

func (m *memory) Log(context.Context, int64) ([]string, error) { return []string{"a <i>line</i>"}, nil }

func (m *memory) List(_ context.Context, f runs.Filter) (list []runs.Run, _ error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, r := range slices.Backward(m.runs) {
		if (f.Name == "" || f.Name == r.Name) && (f.Status == "" || f.Status == r.Status) && (f.Before == 0 || r.ID < f.Before) {
			list = append(list, r)
		}
	}
	return list[:min(len(list), f.Limit)], nil
}

func (m *memory) Poll(ctx context.Context, q condition.Query) (condition.Answer, error) {
	m.queries <- q
	if !q.Once {
		<-ctx.Done()
	}
	return condition.Answer{Verdict: condition.TimedOut}, nil
}

// A site is a server under test.
type site struct {
	*memory
	t           *testing.T
	link        string
	base, token string
	stop        func()
}

func newSite(t *testing.T) *site {
	t.Helper()
	server, err := dashboard.Listen("0")
	if err != nil {
		t.Fatal(err)
	}
	s := &site{memory: &memory{queries: make(chan condition.Query, 1000)}, t: t, token: rand.Text()}
	s.link = server.Link(s.token)
	s.base, _, _ = strings.Cut(s.link, "/?token=")
	if server.Exposed() || !strings.HasPrefix(s.base, "http://127.0.0.1:") {
		t.Fatalf("an address without a host gave %s", s.base)
	}
	ctx, cancel := context.WithCancel(t.Context())
	served := make(chan error)
	go func() { served <- server.Serve(ctx, s.memory, s.token) }()
	s.stop = sync.OnceFunc(func() {
		cancel()
		if err := <-served; err != nil {
			t.Error(err)
		}
	})
	t.Cleanup(s.stop)
	return s
}

type reply struct {
	status int
	header http.Header
	body   string
}

// call sends a request such as "GET /api/runs", with the token unless headers replace it.
func (s *site) call(line, body string, headers ...string) reply {
	method, path, _ := strings.Cut(line, " ")
	req, err := http.NewRequest(method, s.base+path, strings.NewReader(body))
	if err != nil {
		return reply{body: err.Error()}
	}
	req.Close = true
	req.Header.Set("Authorization", "Bearer "+s.token)
	for _, header := range headers {
		name, value, _ := strings.Cut(header, ": ")
		if req.Header.Set(name, value); name == "Host" {
			req.Host = value
		}
	}
	resp, err := http.DefaultTransport.RoundTrip(req)
	if err != nil {
		return reply{body: err.Error()}
	}
	defer resp.Body.Close()
	text, _ := io.ReadAll(resp.Body)
	return reply{resp.StatusCode, resp.Header, string(text)}
}

func (s *site) expect(status int, says, line, body string, headers ...string) reply {
	s.t.Helper()
	got := s.call(line, body, headers...)
	if got.status != status || !strings.Contains(got.body, says) {
		s.t.Errorf("%s %q: got %d %.300s, want %d with %q", line, headers, got.status, got.body, status, says)
	}
	return got
}

const noToken = "Authorization: "

func TestEveryRequestIsGuarded(t *testing.T) {
	s := newSite(t)
	s.add(runs.Run{Result: lab.Result{Name: "secret", Status: lab.Running}})
	for _, line := range []string{
		"GET /", "GET /runs/1", "GET /compare", "GET /live.js", "GET /missing", "POST /runs/1/cancel",
		"GET /api/runs", "GET /api/runs/1", "GET /api/poll", "POST /api/runs", "POST /api/runs/1/cancel",
	} {
		s.expect(401, "token", line, "x", noToken)
		s.expect(401, "token", line+"?token=wrong", "x", "Authorization: Bearer wrong")
		s.expect(403, "Host", line, "x", "Host: rebound.example")
		s.expect(403, "Host", line, "x", "Host: 127.0.0.1.example")
		s.expect(403, "Origin", line, "x", "Origin: http://127.0.0.1:1")
		s.expect(403, "Origin", line, "x", "Origin: null")
	}
	if len(s.runs) != 1 || s.runs[0].Status != lab.Running {
		t.Errorf("a refused request changed the runs: %+v", s.runs)
	}
	s.expect(200, "secret", "GET /api/runs", "", "Origin: "+s.base)
	s.expect(200, "secret", "GET /api/runs", "", "Host: localhost:9000")
	s.expect(200, "secret", "GET /api/runs?token="+s.token, "", noToken)
}

func TestTheCookieOpensOnlyTheDashboard(t *testing.T) {
	s := newSite(t)
	cookie, _, _ := strings.Cut(s.expect(200, "No runs yet", "GET /?token="+s.token, "", noToken).header.Get("Set-Cookie"), ";")
	if strings.Contains(cookie, s.token) {
		t.Error("the cookie gives the token away")
	}
	s.expect(200, "History", "GET /", "", noToken, "Cookie: "+cookie)
	s.expect(401, "token", "GET /", "", noToken, "Cookie: "+cookie+"0")
	s.expect(401, "token", "POST /api/runs", "return {}", noToken, "Cookie: "+cookie)
}

func TestTheTokenIsPrivateAndLasts(t *testing.T) {
	file := filepath.Join(t.TempDir(), "token")
	token := func() string {
		token, err := dashboard.Token(file)
		if info, errStat := os.Stat(file); err != nil || errStat != nil || info.Mode() != 0o600 {
			t.Fatalf("got %v, %v and %v", info, err, errStat)
		}
		return token
	}
	first := token()
	if token() != first {
		t.Error("a restart changed the token")
	}
	if err := os.Chmod(file, 0o644); err != nil || token() == first {
		t.Errorf("a token that others could read was kept (%v)", err)
	}
	if err := os.Truncate(file, 0); err != nil || len(token()) != len(first) {
		t.Errorf("an empty token was kept (%v)", err)
	}
}

func TestBadAddresses(t *testing.T) {
	taken := strings.TrimPrefix(newSite(t).base, "http://")
	for address, says := range map[string]string{
		"": "a host and a port", "localhost": "a host and a port", "http://127.0.0.1:0": "a host and a port", taken: "another address",
	} {
		if _, err := dashboard.Listen(address); err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("%q: got %v", address, err)
		}
	}
}

func TestSubmit(t *testing.T) {
	s := newSite(t)
	s.expect(201, `"id":1`, "POST /api/runs?file=a.lua&set=n=1,2&seed=7", "\xff\xfeo\x00k\x00")
	s.expect(201, `"sets":[]`, "POST /api/runs", `{"script": "ok", "settings": {"threads": [1, 2]}}`)
	if want := (runs.Request{File: "a.lua", Script: "ok", Seed: 7, Params: map[string]string{"n": "1,2"}}); !reflect.DeepEqual(s.runs[0].Request, want) {
		t.Errorf("got %+v", s.runs[0].Request)
	}
	if got := s.runs[1]; got.Seed == 0 || got.File == "" || len(got.Settings.Threads) != 2 {
		t.Errorf("got %+v", got.Request)
	}
	s.expect(400, "does not load", "POST /api/runs", "broken")
	s.expect(400, "no script", "POST /api/runs", "")
	s.expect(400, "name=value", "POST /api/runs?set=n", "ok")
	s.expect(400, "scirpt", "POST /api/runs", `{"scirpt": "ok"}`)
	s.expect(400, "one script", "POST /api/runs", `{"script": "ok"} {}`)
	s.expect(400, "takes none", "POST /api/runs?seed=1", `{"script": "ok"}`)
	s.expect(413, "8 MiB", "POST /api/runs", strings.Repeat("-", 8<<20+1))
	if len(s.runs) != 2 {
		t.Errorf("got %d runs", len(s.runs))
	}
}

func TestListShowAndCancel(t *testing.T) {
	s := newSite(t)
	for i := range 60 {
		s.add(runs.Run{Result: lab.Result{Name: fmt.Sprint("n", i%2), Status: lab.Queued}})
	}
	s.expect(200, `"status":"cancelled"`, "POST /api/runs/3/cancel", "")
	s.expect(200, `"status":"cancelled"`, "GET /api/runs/3", "")
	for query, lines := range map[string]int{"": 20, "limit=100": 60, "status=cancelled": 1, "name=n1&before=7": 3, "name=none": 0} {
		if got := s.expect(200, "", "GET /api/runs?"+query, ""); strings.Count(got.body, "\n") != lines {
			t.Errorf("%s: want %d lines, got\n%s", query, lines, got.body)
		}
	}
	s.expect(200, "before=11", "GET /", "")
	s.expect(404, "no such run", "GET /api/runs/61", "")
	s.expect(404, "no such run", "GET /compare?a=1&b=61", "")
	s.expect(404, "not a call", "GET /api/runs/3/cancel", "")
	for query, says := range map[string]string{
		"/x": "whole number", "?limit=0": "whole number", "?limit=1001": "before=ID", "?status=ok": "passed",
		"?nmae=a": "did you mean name", "?name=a&name=b": "more than once", "?name=%": "percent-encode",
	} {
		s.expect(400, says, "GET /api/runs"+query, "")
	}
}

func TestPoll(t *testing.T) {
	s := newSite(t)
	s.expect(200, `"verdict":"timed_out"`, "GET /api/poll?name=n&new=true&until=a&find=b&fail-if=c&for=2s&every=1s&run=4&timeout=1ms", "")
	want := condition.Query{Run: 4, Name: "n", New: true, Until: "a", Find: "b", FailIf: "c", For: 2 * time.Second, Every: time.Second}
	if got := <-s.queries; got != want {
		t.Errorf("got %+v", got)
	}
	s.expect(200, "timed_out", "GET /api/poll?until=done&timeout=0s", "")
	s.expect(400, "5m0s", "GET /api/poll?until=done&timeout=1h", "")
}

func TestWaitingPollsAreBoundedAndEndWithTheServer(t *testing.T) {
	s := newSite(t)
	var waiting sync.WaitGroup
	for range 256 {
		waiting.Go(func() { s.call("GET /api/poll?until=done&timeout=5m", "") })
		<-s.queries
	}
	s.expect(429, "256 polls", "GET /api/poll?until=done", "")
	s.expect(201, "queued", "POST /api/runs", "ok")
	s.stop()
	waiting.Wait()
}
