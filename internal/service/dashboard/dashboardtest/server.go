package dashboardtest

import (
	"context"
	"crypto/rand"
	"sync"
	"testing"

	"github.com/contentionlab/contentionlab/internal/service/dashboard"
	"github.com/contentionlab/contentionlab/internal/service/queue/queuetest"
)

// A Server is a dashboard under test.
type Server struct {
	Lab   *Lab
	URL   string // such as http://127.0.0.1:40000
	Token string
	Link  string // the URL with the token
	Stop  func() // it may be called before the test's end

	t *testing.T
}

// Start serves a dashboard on a free port of loopback, until the test ends.
func Start(t *testing.T) *Server {
	t.Helper()
	server := &Server{Lab: newLab(t), Token: rand.Text(), t: t}
	server.Serve("127.0.0.1:0")
	return server
}

// Serve serves the dashboard at an address, with the server's Token. A test calls it to restart one that it has stopped.
func (s *Server) Serve(address string) {
	s.t.Helper()
	listening, err := dashboard.Listen(address)
	queuetest.Check(s.t, err)
	s.URL = listening.URL()
	s.Link = dashboard.Link(s.URL, s.Token)

	ctx, cancel := context.WithCancel(s.t.Context())
	served := make(chan error)
	go func() { served <- listening.Serve(ctx, s.Lab, s.Token) }()
	s.Stop = sync.OnceFunc(func() {
		cancel()
		if err := <-served; err != nil {
			s.t.Error(err)
		}
	})
	s.t.Cleanup(s.Stop)
}
