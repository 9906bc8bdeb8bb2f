// Package dashboard serves the HTML pages and the JSON API of a store.
//
// Every request passes the guard (guard.go), and then reaches a page (pages.go)
// or a call of the API (api.go). The package runs no script itself: a submitted
// one goes to the Lab, which hands it to a worker.
package dashboard

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/contentionlab/contentionlab/lab/condition"
	"github.com/contentionlab/contentionlab/lab/runs"
	"github.com/contentionlab/contentionlab/store"
)

// A Lab holds runs and carries them out. The root package has the real one, and
// package dashboardtest has one whose runs a test controls.
type Lab interface {
	Store() *store.Store
	Submit(ctx context.Context, reqs ...runs.Request) ([]runs.Run, error)
	Cancel(ctx context.Context, id int64) (runs.Run, error)
	CancelGroup(ctx context.Context, group string) ([]runs.Run, error)
	Poll(ctx context.Context, query condition.Query) (condition.Answer, error)
}

// These limits keep clients from taking the memory and the CPUs of the run that
// is being measured. docs/dashboard.md lists them for users.
const (
	maxBody    = 8 << 20 // room for the largest script, however JSON escapes it
	maxHeader  = 64 << 10
	maxPolls   = 256  // waiting at once
	maxChanges = 64   // submissions, or cancellations, at once
	maxListed  = 1000 // runs in one answer

	maxWait        = 5 * time.Minute // that a handler spends on one request
	headerTimeout  = 5 * time.Second
	requestTimeout = 30 * time.Second
	idleTimeout    = time.Minute
)

// shutdownGrace is how long handlers get to answer once the server stops. It has
// to be bounded, because the connections that a browser opens ahead never finish.
const shutdownGrace = 500 * time.Millisecond

const loopback = "127.0.0.1"

// A Server is a listening socket.
type Server struct {
	listener net.Listener
	address  net.TCPAddr
	host     string // as the user gave it
}

// Listen opens an address such as "127.0.0.1:7070". One without a host, such as
// ":7070" or "7070", means loopback, and port 0 means any that is free.
func Listen(address string) (*Server, error) {
	host, port, err := splitAddress(strings.TrimSpace(address))
	if err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", net.JoinHostPort(host, port))
	if err != nil {
		return nil, fmt.Errorf("%w; choose another address, or port 0 for any that is free", err)
	}
	return &Server{listener: listener, address: *listener.Addr().(*net.TCPAddr), host: host}, nil
}

// splitAddress never returns an empty host, for which net.Listen would open every interface.
func splitAddress(address string) (host, port string, err error) {
	hostPort := address
	if !strings.Contains(address, ":") {
		hostPort = ":" + address
	}
	host, port, err = net.SplitHostPort(hostPort)
	portIsNumber := port != "" && strings.Trim(port, "0123456789") == ""
	if err != nil || !portIsNumber {
		return "", "", fmt.Errorf("%q is not an address to listen on; give a host and a port, such as 127.0.0.1:7070", address)
	}
	return cmp.Or(host, loopback), port, nil
}

// URL returns the dashboard's address, such as "http://127.0.0.1:7070".
func (s *Server) URL() string {
	address := s.address
	if address.IP.IsUnspecified() { // a browser cannot open 0.0.0.0
		address.IP = net.ParseIP(loopback)
	}
	return "http://" + address.String()
}

// Exposed reports whether other machines may reach the server. Nothing that it sends is encrypted.
func (s *Server) Exposed() bool { return !s.address.IP.IsLoopback() }

// Close releases the socket.
func (s *Server) Close() error { return s.listener.Close() }

// Serve answers the requests that carry the token, which [Token] provides, until
// ctx ends. That also ends the requests that wait.
func (s *Server) Serve(ctx context.Context, lab Lab, token string) error {
	if len(token) < minTokenLength {
		return fmt.Errorf("a token needs at least %d characters", minTokenLength)
	}
	routes := http.NewServeMux()
	api{lab}.register(routes)
	pages{lab, lab.Store()}.register(routes)
	server := &http.Server{
		Handler:           newGuard(s, token, TokenFile(lab.Store())).protect(http.MaxBytesHandler(routes, maxBody)),
		BaseContext:       func(net.Listener) context.Context { return ctx },
		ReadHeaderTimeout: headerTimeout,
		ReadTimeout:       requestTimeout,
		WriteTimeout:      requestTimeout + maxWait, // it counts from the end of the headers
		IdleTimeout:       idleTimeout,
		MaxHeaderBytes:    maxHeader,
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(s.listener) }()
	select {
	case err := <-failed:
		return errors.Join(err, server.Close())
	case <-ctx.Done():
	}
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), shutdownGrace)
	defer cancel()
	_ = server.Shutdown(grace) // Close ends whatever outlasts the grace
	return server.Close()
}
