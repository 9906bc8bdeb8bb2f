package main

import (
	"bufio"
	"encoding/json"
	"io"
	"net/http"
	"os/exec"
	"strings"
	"syscall"
	"testing"
)

// An httpDaemon is a daemon that serves the dashboard.
type httpDaemon struct {
	*process
	url, token string
}

// startDashboard starts a daemon on a free port of loopback, and waits for its link.
func (ws *workspace) startDashboard() httpDaemon {
	p := ws.command("lab", "daemon", "--http", ":0", "--json")
	p.Stdout = nil
	stdout := bufio.NewReader(must(p.StdoutPipe()))
	p.start()
	var link struct{ URL string }
	ws.check(json.Unmarshal(must(stdout.ReadBytes('\n')), &link))
	go func() { _, _ = io.Copy(io.Discard, stdout) }() // or the daemon would block on a full pipe
	url, token, _ := strings.Cut(link.URL, "/?token=")
	return httpDaemon{p, url, token}
}

func (d httpDaemon) call(method, path, body string) (status int, answer string) {
	req := must(http.NewRequestWithContext(d.workspace.Context(), method, d.url+path, strings.NewReader(body)))
	req.Header.Set("Authorization", "Bearer "+d.token)
	resp, err := http.DefaultClient.Do(req)
	d.workspace.check(err)
	defer resp.Body.Close()
	return resp.StatusCode, string(must(io.ReadAll(resp.Body)))
}

func TestTheDocumentedCallsWork(t *testing.T) {
	if _, err := exec.LookPath("curl"); err != nil {
		t.Skip("needs curl")
	}
	ws := newWorkspace(t)
	d := ws.startDashboard()
	script := "export no_proxy=127.0.0.1; url=" + d.url + "\n"
	for _, block := range codeBlocks("../../docs/dashboard.md") {
		script += block.text
	}
	shell := ws.command("sh", "-ec", script).start().exits(exitOK)
	answers := strings.Split(strings.TrimSpace(shell.stdout.String()), "\n")
	want := []string{`"seed":7`, `"params":{"step":"2"}`, `"verdict":"met"`, `"status":"cancelled"`, `"script":"`, `"name":"counter"`}
	if len(answers) != len(want) {
		t.Fatalf("got %q", answers)
	}
	for i, answer := range answers {
		if !json.Valid([]byte(answer)) || !strings.Contains(answer, want[i]) {
			t.Errorf("call %d lacks %s: %s", i+1, want[i], answer)
		}
	}
	_, answer := d.call("GET", "/api/runs/2", "")
	shown := ws.lab("show", "2", "--json").exits(exitOK)
	if answer != shown.stdout.String() {
		t.Errorf("the API's JSON is not the command line's: %s", answer)
	}
	ws.lab("daemon", "stop").exits(exitOK)
	d.exits(exitOK)
}

func TestTheDashboardOutlivesBadRequests(t *testing.T) {
	ws := newWorkspace(t)
	d := ws.startDashboard()
	for _, bad := range []struct{ method, path, body, says string }{
		{"POST", "/api/runs?file=bad.lua", "return {", "bad.lua:1"},
		{"POST", "/api/runs", "string.rep('x', 2^40)", "memory"},
		{"GET", "/api/poll?until=cuont>1", "", "count"},
	} {
		status, answer := d.call(bad.method, bad.path, bad.body)
		if status != http.StatusBadRequest || !strings.Contains(answer, bad.says) {
			t.Errorf("%+v: got %d %s", bad, status, answer)
		}
	}
	status, answer := d.call("GET", "/", "")
	if status != http.StatusOK || !strings.Contains(answer, "No runs yet") {
		t.Errorf("got %d %s", status, answer)
	}
	daemonStatus := ws.lab("daemon", "status").exits(exitOK).stdout.String()
	if !strings.HasSuffix(daemonStatus, " "+d.url+"/?token="+d.token+"\n") {
		t.Errorf("the status lacks the link: %s", daemonStatus)
	}
	ws.lab("daemon", "--http", ":0").exits(exitFault, "already serves")
	ws.lab("daemon", "--http", strings.TrimPrefix(d.url, "http://"), "--db", "other.db").exits(exitFault, "another address")
	ws.check(d.Process.Signal(syscall.SIGTERM))
	d.exits(exitOK)
}

func BenchmarkDashboard(b *testing.B) {
	ws := newWorkspace(b)
	ws.write("sets.lua", `return { cycles = 1e4, threads = "1-8", state = { n = 0 }, actors = { function(s) s.n = s.n + 1 end } }`)
	ws.lab("run", "sets.lua", "sets.lua").exits(exitOK)
	d := ws.startDashboard()
	for _, path := range []string{"", "runs/1", "compare?a=1&b=2", "api/runs", "api/runs/1", "api/poll?run=1&until=done"} {
		b.Run("GET "+path, func(b *testing.B) {
			for b.Loop() {
				status, answer := d.call("GET", "/"+path, "")
				if status != http.StatusOK {
					b.Fatal(answer)
				}
			}
		})
	}
	ws.lab("daemon", "stop").exits(exitOK)
	d.exits(exitOK)
}
