// Package dashboard serves the dashboard and the JSON API of a store.
//
// It runs no script itself: a submitted one goes to the Lab, which hands it to a worker.
package dashboard

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/contentionlab/contentionlab/lab/condition"
	"github.com/contentionlab/contentionlab/lab/runs"
)

// A Lab holds runs and carries them out. The module's root package has one.
type Lab interface {
	Submit(ctx context.Context, reqs ...runs.Request) ([]runs.Run, error)
	List(ctx context.Context, filter runs.Filter) ([]runs.Run, error)
	Get(ctx context.Context, id int64) (runs.Run, error)
	Log(ctx context.Context, id int64) ([]string, error)
	Cancel(ctx context.Context, id int64) (runs.Run, error)
	Poll(ctx context.Context, query condition.Query) (condition.Answer, error)
}

// The server's bounds.
const (
	maxBody    = 8 << 20 // room for the largest script, however JSON escapes it
	maxPolls   = 256     // waiting at once
	maxChanges = 64      // submissions and cancellations at once
	maxWait    = 5 * time.Minute
	maxListed  = 1000
)

// A Server is a listening socket.
type Server struct {
	listener net.Listener
	address  net.TCPAddr
	host     string // as the user gave it
}

// Listen opens an address such as "127.0.0.1:7070". One without a host, such as
// ":7070" or "7070", means loopback, and port 0 means any that is free.
func Listen(address string) (*Server, error) {
	address = strings.TrimSpace(address)
	if !strings.Contains(address, ":") {
		address = ":" + address
	}
	host, port, err := net.SplitHostPort(address)
	if err != nil || port == "" || strings.Trim(port, "0123456789") != "" {
		return nil, fmt.Errorf("%q is not an address to listen on; give a host and a port, such as 127.0.0.1:7070", strings.TrimPrefix(address, ":"))
	}
	if host == "" {
		host = "127.0.0.1"
	}
	listener, err := net.Listen("tcp", net.JoinHostPort(host, port))
	if err != nil {
		return nil, fmt.Errorf("%w; choose another address, or port 0 for any that is free", err)
	}
	return &Server{listener, *listener.Addr().(*net.TCPAddr), host}, nil
}

// Link returns the dashboard's address, with a token.
func (s *Server) Link(token string) string {
	address := s.address
	if address.IP.IsUnspecified() {
		address.IP = net.IPv4(127, 0, 0, 1)
	}
	return "http://" + address.String() + "/?token=" + url.QueryEscape(token)
}

// Exposed reports whether other machines may reach the server. Nothing that it sends is encrypted.
func (s *Server) Exposed() bool { return !s.address.IP.IsLoopback() }

// Close releases the socket.
func (s *Server) Close() error { return s.listener.Close() }

// Serve answers the requests that carry the token, which [Token] provides, until
// ctx ends. That also ends the requests that wait.
func (s *Server) Serve(ctx context.Context, lab Lab, token string) error {
	if len(token) < shortestToken {
		return fmt.Errorf("a token needs at least %d characters", shortestToken)
	}
	routes := http.NewServeMux()
	api{lab}.register(routes)
	dashboard{lab}.register(routes)
	server := &http.Server{
		Handler:           newGuard(s, token).protect(http.MaxBytesHandler(routes, maxBody)),
		BaseContext:       func(net.Listener) context.Context { return ctx },
		ReadHeaderTimeout: 5 * time.Second,
		ReadTimeout:       30 * time.Second,
		WriteTimeout:      maxWait + 30*time.Second,
		IdleTimeout:       time.Minute,
		MaxHeaderBytes:    64 << 10,
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(s.listener) }()
	select {
	case err := <-failed:
		return errors.Join(err, server.Close())
	case <-ctx.Done():
	}
	// Handlers see ctx end, and get a moment to say so. A browser's spare connections never finish.
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), 500*time.Millisecond)
	defer cancel()
	_ = server.Shutdown(grace)
	return server.Close()
}
