package dashboard_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/lab/poll"
	"github.com/contentionlab/contentionlab/lab/runs"
)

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
		chromedp.ExecPath(path), chromedp.DisableGPU, chromedp.StartTimeout(time.Minute), chromedp.WSURLReadTimeout(time.Minute),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), // it cannot start as root otherwise
		chromedp.Flag("disable-component-update", true), chromedp.Flag("disable-quic", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
	)
	ctx, giveUp := context.WithTimeout(context.WithoutCancel(t.Context()), 3*time.Minute)
	ctx, release := chromedp.NewExecAllocator(ctx, options...)
	ctx, quit := chromedp.NewContext(ctx)
	t.Cleanup(func() { quit(); release(); giveUp() })
	return browser{t, ctx}
}

func (b browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	if err := chromedp.Do(b.ctx, steps...); err != nil {
		b.t.Fatal(err)
	}
}

// until waits for a JavaScript condition. An error is no answer: the page may be on its way to another.
func (b browser) until(condition string) {
	b.t.Helper()
	var last error
	err := poll.True(b.ctx, func(ctx context.Context) (holds bool, _ error) {
		holds, last = chromedp.Run(ctx, chromedp.Evaluate[bool](`document.readyState == "complete" && Boolean(`+condition+")"))
		return holds, nil
	}, poll.Every(20*time.Millisecond), poll.Timeout(time.Minute))
	if err != nil {
		b.t.Fatalf("%s: %v (%v)", condition, err, last)
	}
}

func (b browser) shows(text string) {
	b.t.Helper()
	b.until(fmt.Sprintf("document.body.innerText.includes(%q)", text))
}

func (b browser) prefer(scheme string) {
	b.t.Helper()
	media := emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}}
	if _, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, media); err != nil {
		b.t.Fatal(err)
	}
}

func sets(rate float64) []lab.Set {
	var list []lab.Set
	for n := 1; n <= 4; n *= 2 {
		list = append(list, lab.Set{
			Copies: n, Threads: n, Cycles: 1_000_001, Samples: []float64{rate, rate + 1, rate + 2, rate + 3, rate + 4, rate + 5},
			Outcomes: []lab.Outcome{{Key: "0_0", Count: 1000, Grade: lab.Interesting}, {Key: "0_1", Count: 1e6}},
		})
	}
	return list
}

func TestInABrowser(t *testing.T) {
	s, b := newSite(t), newBrowser(t)
	const name = "<img src=x onerror=alert(1)>"
	result := lab.Result{Name: name, Mode: lab.Stress, Status: lab.Passed, CPUs: 2, Sets: sets(2000)}
	s.add(runs.Run{Result: result})

	b.do(chromedp.Navigate(s.link))
	b.shows(name)
	b.until(`!location.href.includes("token") && !document.querySelector("img")`)

	// The history, and then the run's page, follow a run without being reloaded.
	result.Status, result.Sets = lab.Running, nil
	run := s.add(runs.Run{Result: result, Request: runs.Request{Script: "return </pre>"}})
	b.shows("running")
	b.do(chromedp.Click(chromedp.CSS(`a[href="/runs/2"]`)))
	b.shows("return </pre>")
	b.shows("a <i>line</i>")
	if _, err := s.edit(run.ID, func(r *runs.Run) { r.Sets = sets(1000) }); err != nil {
		t.Fatal(err)
	}
	b.until(`document.querySelectorAll("svg").length == 2`)
	b.until(`(([rare, common]) => Math.abs(rare.offsetWidth / common.offsetWidth - 0.5) < 0.02)(document.querySelectorAll(".bars span"))`)

	for scheme, comparison := range map[string]string{"light": ">", "dark": "<"} {
		b.prefer(scheme)
		b.until(`((red, style) => red(style.backgroundColor) ` + comparison + ` red(style.color))(c => +c.match(/\d+/), getComputedStyle(document.body))`)
	}
	const fits = `document.documentElement.scrollWidth <= 360`
	b.do(chromedp.EmulateViewport(360, 740))
	b.until(fits)

	b.do(chromedp.Click(chromedp.CSS("#cancel")))
	b.shows("cancelled")
	b.do(chromedp.Click(chromedp.CSS("#earlier")))
	b.shows("slower")
	b.until(fits)

	b.do(chromedp.Navigate(s.base), chromedp.SetValue(chromedp.CSS("select"), "passed"), chromedp.Click(chromedp.CSS("#filters button")))
	b.until(`location.search.includes("status=passed") && document.querySelectorAll("tbody tr").length == 1 && ` + fits)
	s.stop()
	b.shows("The daemon does not answer")
}
