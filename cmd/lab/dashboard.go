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
	"github.com/contentionlab/contentionlab/store"
	"github.com/urfave/cli/v2"
)

// serveWithDashboard is `lab daemon --http`. It serves the queue and HTTP together, until either ends.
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
	opts.Dashboard = server.URL()
	// Only the store's one daemon may touch its token, so HTTP starts once this process is that daemon.
	queueReady := opts.Ready
	opts.Ready = func() {
		queueReady()
		token, err := dashboard.Token(dashboard.TokenFile(l.Store()))
		if err != nil {
			errHTTP = err
			stop()
			return
		}
		printLink(c, server, token)
		serving.Go(func() {
			errHTTP = server.Serve(ctx, l, token)
			stop()
		})
	}
	errQueue := l.Serve(ctx, opts)
	stop()
	serving.Wait()
	if errors.Is(errQueue, daemon.ErrServed) {
		return fmt.Errorf("%w; the dashboard needs a daemon of its own", errQueue)
	}
	return cmp.Or(errHTTP, errQueue)
}

func printLink(c *cli.Context, server *dashboard.Server, token string) {
	if server.Exposed() {
		printLines(c.App.ErrWriter, "warning: other machines can reach the dashboard, and its token travels unencrypted")
	}
	link := dashboard.Link(server.URL(), token)
	// If the link cannot be printed, the queue must still be served. The token is in its file too.
	_ = printResult(c, map[string]string{"url": link}, "%s", link)
}

// linkOf returns the link to the dashboard at a URL. For a user who cannot read the token, it is only the URL.
func linkOf(s *store.Store, url string) string {
	token, readable := dashboard.ReadToken(dashboard.TokenFile(s))
	if !readable {
		return url
	}
	return dashboard.Link(url, token)
}
