package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/contentionlab/contentionlab"
	"github.com/contentionlab/contentionlab/internal/service/dashboard"
	"github.com/contentionlab/contentionlab/lab/daemon"
	"github.com/urfave/cli/v2"
)

// serveWithDashboard serves the queue and HTTP together. When either ends, so does the other.
func serveWithDashboard(c *cli.Context, l *contentionlab.Lab, opts daemon.Options) error {
	// The port comes first, so that a bad address neither makes a store nor starts a run.
	server, err := dashboard.Listen(c.String("http"))
	if err != nil {
		return fmt.Errorf("--http: %w", err)
	}
	defer server.Close()
	ctx, stop := context.WithCancel(c.Context)
	var (
		serving sync.WaitGroup
		errHTTP error
	)
	ready := opts.Ready
	opts.Ready = func() { // only the store's one daemon may touch its token
		ready()
		var token string
		if token, errHTTP = dashboard.Token(l.Store().Path() + ".token"); errHTTP != nil {
			stop()
			return
		}
		announce(c, server, token)
		serving.Go(func() {
			defer stop()
			errHTTP = server.Serve(ctx, l, token)
		})
	}
	err = l.Serve(ctx, opts)
	stop()
	serving.Wait()
	if errors.Is(err, daemon.ErrServed) {
		return fmt.Errorf("%w; the dashboard needs a daemon of its own", err)
	}
	return cmp.Or(errHTTP, err)
}

func announce(c *cli.Context, server *dashboard.Server, token string) {
	if server.Exposed() {
		say(c.App.ErrWriter, "warning: other machines can reach the dashboard, and its token travels unencrypted")
	}
	link := server.Link(token)
	_ = answer(c, map[string]string{"url": link}, "%s", link) // the token's file has it too, and the queue must go on
}
