package browsertest

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	"github.com/contentionlab/contentionlab/lab/poll"
)

// These bound the waits of a test, with room for a busy machine. They are no claim about speed.
const (
	stepTimeout = time.Minute
	testTimeout = 3 * time.Minute
)

// A browser is a headless Chromium with one tab. A step that fails ends the test.
type browser struct {
	t   *testing.T
	ctx context.Context
}

func newBrowser(t *testing.T) browser {
	t.Helper()
	path, err := exec.LookPath("chromium")
	if err != nil || testing.Short() {
		t.Skip("needs chromium on the PATH, and no -short")
	}
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(path),
		chromedp.DisableGPU,
		chromedp.StartTimeout(stepTimeout),
		chromedp.WSURLReadTimeout(stepTimeout),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), // it cannot start as root otherwise
		// These keep the browser from reaching anything but loopback.
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
		chromedp.Flag("no-proxy-server", true),
		chromedp.Flag("disable-component-update", true),
		chromedp.Flag("disable-quic", true),
	)
	// The test's context ends before its cleanups, which would kill the browser before it is closed.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(t.Context()), testTimeout)
	t.Cleanup(cancel)
	ctx, closeBrowser := chromedp.NewExecAllocator(ctx, options...)
	t.Cleanup(closeBrowser)
	ctx, closeTab := chromedp.NewContext(ctx)
	t.Cleanup(closeTab)
	return browser{t, ctx}
}

func (b browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	if err := chromedp.Do(b.ctx, steps...); err != nil {
		b.t.Fatal(err)
	}
}

func (b browser) click(selector string) {
	b.t.Helper()
	b.do(chromedp.Click(chromedp.CSS(selector)))
}

// waitFor waits for a JavaScript condition to hold on a loaded page.
func (b browser) waitFor(condition string) {
	b.t.Helper()
	evaluate := chromedp.Evaluate[bool](`document.readyState == "complete" && Boolean(` + condition + ")")
	var lastErr error
	check := func(ctx context.Context) (holds bool, _ error) {
		// An error does not end the wait: the page may be on its way to another.
		holds, lastErr = chromedp.Run(ctx, evaluate)
		return holds, nil
	}
	if err := poll.True(b.ctx, check, poll.Every(20*time.Millisecond), poll.Timeout(stepTimeout)); err != nil {
		b.t.Fatalf("%s: %v (%v)", condition, err, lastErr)
	}
}

func (b browser) waitForText(text string) {
	b.t.Helper()
	b.waitFor(fmt.Sprintf("document.body.innerText.includes(%q)", text))
}

func (b browser) setColorScheme(scheme string) {
	b.t.Helper()
	media := emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}}
	_, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, media)
	if err != nil {
		b.t.Fatal(err)
	}
}
