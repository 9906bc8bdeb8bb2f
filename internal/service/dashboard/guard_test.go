package dashboard_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/contentionlab/contentionlab/internal/service/dashboard"
	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/lab/runs"
)

func TestEveryRequestIsGuarded(t *testing.T) {
	c := newClient(t)
	c.Lab.Add(runs.Run{Result: lab.Result{Name: "secret", Status: lab.Running}})
	for _, request := range []string{
		"GET /", "GET /runs/1", "GET /compare", "GET /live.js", "GET /missing", "POST /runs/1/cancel",
		"GET /runs/1/group", "POST /runs/1/group/cancel", "POST /api/runs/1/group/cancel",
		"GET /api/runs", "GET /api/runs/1", "GET /api/poll", "POST /api/runs", "POST /api/runs/1/cancel",
	} {
		c.expect(401, "token", request, "x", noToken)
		c.expect(401, "token", request+"?token=wrong", "x", "Authorization: Bearer wrong")
		c.expect(403, "Host", request, "x", "Host: rebound.example")
		c.expect(403, "Host", request, "x", "Host: 127.0.0.1.example")
		c.expect(403, "Origin", request, "x", "Origin: http://127.0.0.1:1")
		c.expect(403, "Origin", request, "x", "Origin: null")
	}
	if stored := c.Lab.Runs(); len(stored) != 1 || stored[0].Status != lab.Running {
		t.Errorf("a refused request changed the runs: %+v", stored)
	}
	c.expect(200, "secret", "GET /api/runs", "", "Origin: "+c.URL)
	c.expect(200, "secret", "GET /api/runs", "", "Host: localhost:9000")
	c.expect(200, "secret", "GET /api/runs?token="+c.Token, "", noToken)
}

func TestTheCookieOpensOnlyThePages(t *testing.T) {
	c := newClient(t)
	first := c.expect(200, "No runs yet", "GET /?token="+c.Token, "", noToken)
	cookie, _, _ := strings.Cut(first.header.Get("Set-Cookie"), ";")
	if strings.Contains(cookie, c.Token) {
		t.Error("the cookie gives the token away")
	}
	c.expect(200, "History", "GET /", "", noToken, "Cookie: "+cookie)
	c.expect(401, "token", "GET /", "", noToken, "Cookie: "+cookie+"0")
	c.expect(401, "token", "POST /api/runs", "return {}", noToken, "Cookie: "+cookie)
}

func TestTheTokenIsPrivateAndLasts(t *testing.T) {
	file := filepath.Join(t.TempDir(), "token")
	first := privateToken(t, file)
	if privateToken(t, file) != first {
		t.Error("a restart changed the token")
	}

	if err := os.Chmod(file, 0o644); err != nil {
		t.Fatal(err)
	}
	if privateToken(t, file) == first {
		t.Error("a token that others could read was kept")
	}

	if err := os.Truncate(file, 0); err != nil {
		t.Fatal(err)
	}
	if len(privateToken(t, file)) != len(first) {
		t.Error("an empty token was kept")
	}
}

// privateToken calls Token, and checks the mode of the file that it leaves.
func privateToken(t *testing.T, file string) string {
	t.Helper()
	token, err := dashboard.Token(file)
	if err != nil {
		t.Fatal(err)
	}
	info, err := os.Stat(file)
	if err != nil {
		t.Fatal(err)
	}
	if info.Mode() != 0o600 {
		t.Fatalf("the token's file has mode %v", info.Mode())
	}
	return token
}
