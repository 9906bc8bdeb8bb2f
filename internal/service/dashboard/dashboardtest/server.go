package dashboardtest

import (
	"context"
	"crypto/rand"
	"strings"
	"sync"
	"testing"

	"github.com/contentionlab/contentionlab/internal/service/dashboard"
	"github.com/contentionlab/contentionlab/lab/condition"
)

// A Server is a dashboard under test.
type Server struct {
	Lab   *Lab
	URL   string // such as http://127.0.0.1:40000
	Token string
	Link  string // the URL with the token
	Stop  func() // it may be called before the test's end
}

// Start serves a dashboard on a free port of loopback, until the test ends.
func Start(t *testing.T) *Server {
	t.Helper()
	listening, err := dashboard.Listen("127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	server := &Server{Lab: &Lab{Polls: make(chan condition.Query)}, Token: rand.Text()}
	server.Link = listening.Link(server.Token)
	server.URL, _, _ = strings.Cut(server.Link, "/?")

	ctx, cancel := context.WithCancel(t.Context())
	served := make(chan error)
	go func() { served <- listening.Serve(ctx, server.Lab, server.Token) }()
	server.Stop = sync.OnceFunc(func() {
		cancel()
		if err := <-served; err != nil {
			t.Error(err)
		}
	})
	t.Cleanup(server.Stop)
	return server
}
