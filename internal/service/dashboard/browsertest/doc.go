// Package browsertest tries the dashboard in Chromium. It is a module of its own,
// so that chromedp stays out of lab's go.mod. Run `go test` in this folder.
package browsertest
