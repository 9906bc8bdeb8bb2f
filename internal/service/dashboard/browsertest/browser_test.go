package browsertest

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	"github.com/contentionlab/contentionlab/lab/poll"
)

// stepTimeout bounds each wait, with room for a busy machine. It is no claim about speed.
const stepTimeout = time.Minute

// chromium is the one that all tests share. It is nil if they are to be skipped.
var chromium context.Context

func TestMain(m *testing.M) {
	// The tests mostly wait for their page's next refresh, so more can run at once than there are CPUs.
	if err := flag.Set("test.parallel", "6"); err != nil {
		panic(err)
	}
	flag.Parse()
	path, err := exec.LookPath("chromium")
	if err != nil || testing.Short() {
		m.Run()
		return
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
	allocator, closeBrowser := chromedp.NewExecAllocator(context.Background(), options...)
	defer closeBrowser()
	chromium, _ = chromedp.NewContext(allocator) // closeBrowser ends it
	if err := chromedp.Do(chromium); err != nil {
		panic(err)
	}
	m.Run()
}

// A browser is a window of headless Chromium. A step that fails ends the test.
type browser struct {
	t   *testing.T
	ctx context.Context
}

// newBrowser opens a window, and lets the test run beside the others.
func newBrowser(t *testing.T) browser {
	t.Helper()
	if chromium == nil {
		t.Skip("needs chromium on the PATH, and no -short")
	}
	t.Parallel()
	ctx, closeWindow := chromedp.NewContext(chromium)
	t.Cleanup(closeWindow)
	b := browser{t, ctx}
	// The first call opens the window, which would close again with a step's timeout.
	if err := chromedp.Do(ctx); err != nil {
		t.Fatal(err)
	}
	// Otherwise only one window has the focus.
	if _, err := chromedp.Call(ctx, emulation.SetFocusEmulationEnabled, emulation.SetFocusEmulationEnabledParams{Enabled: true}); err != nil {
		t.Fatal(err)
	}
	b.do(chromedp.EmulateViewport(1000, 600))
	return b
}

func (b browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, stepTimeout)
	defer cancel()
	if err := chromedp.Do(ctx, steps...); err != nil {
		b.t.Fatal(err)
	}
}

func (b browser) click(selector string) {
	b.t.Helper()
	b.do(chromedp.Click(chromedp.CSS(selector)))
}

// evaluate returns the value of some JavaScript.
func evaluate[T any](b browser, script string) T {
	b.t.Helper()
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[T](script))
	if err != nil {
		b.t.Fatalf("%s: %v", script, err)
	}
	return value
}

// run runs JavaScript statements.
func (b browser) run(statements string) {
	b.t.Helper()
	evaluate[bool](b, statements+"; true")
}

// check fails the test unless a JavaScript condition holds now.
func (b browser) check(condition string) {
	b.t.Helper()
	if !evaluate[bool](b, "Boolean("+condition+")") {
		b.t.Errorf("%s does not hold on\n%s", condition, evaluate[string](b, "document.body.innerText"))
	}
}

// waitFor waits for a JavaScript condition to hold on a loaded page.
func (b browser) waitFor(condition string) {
	b.t.Helper()
	action := chromedp.Evaluate[bool](`document.readyState == "complete" && Boolean(` + condition + ")")
	var lastErr error
	check := func(ctx context.Context) (holds bool, _ error) {
		// An error does not end the wait: the page may be on its way to another.
		holds, lastErr = chromedp.Run(ctx, action)
		return holds, nil
	}
	if err := poll.True(b.ctx, check, poll.Every(20*time.Millisecond), poll.Timeout(stepTimeout)); err != nil {
		b.t.Fatalf("%s: %v (%v) on\n%s", condition, err, lastErr, evaluate[string](b, "document.body.innerText"))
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
