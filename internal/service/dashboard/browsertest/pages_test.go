package browsertest

import (
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/contentionlab/contentionlab/internal/service/dashboard/dashboardtest"
	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/lab/runs"
)

// hostileName would make an image if a page did not escape it.
const hostileName = "<img src=x onerror=alert(1)>"

// stressRun returns a run of three sets, each with a rare outcome and a common one.
func stressRun(status lab.Status, cyclesPerSecond float64) runs.Run {
	result := lab.Result{Name: hostileName, Mode: lab.Stress, Status: status, CPUs: 2}
	for _, threads := range []int{1, 2, 4} {
		set := lab.Set{
			Copies: threads, Threads: threads, Cycles: 1_001_000,
			Outcomes: []lab.Outcome{{Key: "0_0", Count: 1000, Grade: lab.Interesting}, {Key: "0_1", Count: 1_000_000}},
		}
		for i := range 6 {
			set.Samples = append(set.Samples, cyclesPerSecond+float64(i))
		}
		result.Sets = append(result.Sets, set)
	}
	return runs.Run{Result: result, Request: runs.Request{Script: "return </pre>"}}
}

// open starts a dashboard that holds some runs, and follows its link in a new browser.
func open(t *testing.T, stored ...runs.Run) (*dashboardtest.Server, browser) {
	t.Helper()
	b := newBrowser(t)
	server := dashboardtest.Start(t)
	for _, run := range stored {
		server.Lab.Add(run)
	}
	b.do(chromedp.Navigate(server.Link))
	return server, b
}

func TestPagesFollowARunWithoutBeingReloaded(t *testing.T) {
	server, b := open(t)
	b.waitForText("No runs yet")
	b.waitFor(`!location.href.includes("token")`)

	run := stressRun(lab.Running, 1000)
	sets := run.Sets
	run.Sets = nil
	run = server.Lab.Add(run)
	b.waitForText(hostileName)
	b.waitFor(`!document.querySelector("img")`)

	b.click(`a[href="/runs/1"]`)
	b.waitForText(run.Script)
	b.waitForText(dashboardtest.LogLine)
	_, err := server.Lab.Edit(run.ID, func(run *runs.Run) { run.Sets = sets })
	if err != nil {
		t.Fatal(err)
	}
	b.waitFor(`document.querySelectorAll("svg").length == 2`)
	// A bar is as long as its share, but never too short to see.
	b.waitFor(`(([rare, common]) => rare.offsetWidth == 2 && common.offsetWidth > 100)(document.querySelectorAll("td.bars span"))`)

	server.Stop()
	b.waitForText("The daemon does not answer")
}

func TestPagesFollowTheColorScheme(t *testing.T) {
	const (
		backgroundRed = `Number(getComputedStyle(document.body).backgroundColor.match(/\d+/))`
		textRed       = `Number(getComputedStyle(document.body).color.match(/\d+/))`
	)
	_, b := open(t)
	b.setColorScheme("light")
	b.waitFor(backgroundRed + " > " + textRed)
	b.setColorScheme("dark")
	b.waitFor(backgroundRed + " < " + textRed)
}

func TestCancelCompareAndFilterOnAPhone(t *testing.T) {
	const fitsTheScreen = `document.documentElement.scrollWidth <= 360`
	server, b := open(t, stressRun(lab.Passed, 2000), stressRun(lab.Running, 1000))
	b.do(chromedp.EmulateViewport(360, 740), chromedp.Navigate(server.URL+"/runs/2"))
	b.waitFor(fitsTheScreen)

	b.click("#cancel")
	b.waitForText("cancelled")
	b.click("#earlier")
	b.waitForText("slower")
	b.waitFor(fitsTheScreen)

	b.do(chromedp.Navigate(server.URL), chromedp.SetValue(chromedp.CSS("select"), "passed"))
	b.click("#filters button")
	b.waitFor(`location.search.includes("status=passed") && document.querySelectorAll("tbody tr").length == 1`)
	b.waitFor(fitsTheScreen)
}
