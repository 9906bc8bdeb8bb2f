package dashboard_test

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/contentionlab/contentionlab/internal/service/dashboard/dashboardtest"
)

// A client sends requests to a dashboard of its own.
type client struct {
	*dashboardtest.Server
	t *testing.T
}

func newClient(t *testing.T) client { return client{dashboardtest.Start(t), t} }

type response struct {
	status int // 0 if the request failed, and body then says why
	header http.Header
	body   string
}

// noToken is the header that takes the token off a request.
const noToken = "Authorization: "

// send sends a request such as "GET /api/runs", with the token unless a header replaces it.
func (c client) send(request, body string, headers ...string) response {
	method, path, _ := strings.Cut(request, " ")
	req, err := http.NewRequest(method, c.URL+path, strings.NewReader(body))
	if err != nil {
		return response{body: err.Error()}
	}
	req.Close = true
	req.Header.Set("Authorization", "Bearer "+c.Token)
	for _, header := range headers {
		name, value, _ := strings.Cut(header, ": ")
		req.Header.Set(name, value)
		if name == "Host" { // net/http takes this one from a field
			req.Host = value
		}
	}
	// An http.Client would follow redirects, and a Transport of its own uses no proxy.
	resp, err := new(http.Transport).RoundTrip(req)
	if err != nil {
		return response{body: err.Error()}
	}
	defer resp.Body.Close()
	text, err := io.ReadAll(resp.Body)
	if err != nil {
		return response{body: err.Error()}
	}
	return response{resp.StatusCode, resp.Header, string(text)}
}

// expect sends a request, and checks the status of the response and some text in its body.
func (c client) expect(status int, text, request, body string, headers ...string) response {
	c.t.Helper()
	got := c.send(request, body, headers...)
	if got.status != status || !strings.Contains(got.body, text) {
		c.t.Errorf("%s %.100s %q: got %d %.300s, want %d with %q", request, body, headers, got.status, got.body, status, text)
	}
	return got
}
