package browsertest

import (
	"crypto/rand"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"

	"github.com/contentionlab/contentionlab/internal/service/dashboard/dashboardtest"
	"github.com/contentionlab/contentionlab/internal/service/queue/queuetest"
	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/lab/runs"
)

func TestHistoryKeepsTheFocusAndTheTicks(t *testing.T) {
	server, b := open(t, "/", named("first", lab.Passed), named("second", lab.Running))
	b.waitFor(`!location.href.includes("token")`)
	b.click(`[name=run][value="1"]`)
	b.do(chromedp.KeyEvent("\t"))
	b.run(`window.focused = document.activeElement`)
	b.check(`focused.pathname == "/runs/1"`)

	server.Lab.Update(2, runs.Update{Result: queuetest.Result(lab.Failed, 5)})
	server.Lab.Add(named(hostileName, lab.Queued))
	b.waitForText(hostileName)
	b.check(`document.activeElement == focused && !document.querySelector("img") && document.body.innerText.includes("failed")`)

	b.click(`[name=run][value="3"]`)
	b.click(".picked button")
	b.waitForText("Run 3 against run 1")
	b.waitForText("queued")
	server.Lab.Update(3, runs.Update{Result: queuetest.Result(lab.Hung, 5)})
	b.waitForText("hung")
}

func TestAClickOutlastsARefresh(t *testing.T) {
	server, b := open(t, "/", named("first", lab.Passed))
	place := evaluate[[2]float64](b, `(({x, y}) => [x + 3, y + 8])(document.querySelector("td a").getBoundingClientRect())`)
	b.do(chromedp.MouseEvent(input.DispatchMouseEventTypeMousePressed, place[0], place[1], chromedp.ButtonLeft, chromedp.ClickCount(1)))
	// The new row would take the place of the one that is pressed.
	server.Lab.Add(named("second", lab.Passed))
	b.run(`window.added = performance.now()`)
	b.waitFor(`performance.getEntriesByType("resource").some((r) => r.initiatorType == "fetch" && r.responseEnd > added && r.responseEnd < performance.now() - 100)`)
	b.do(chromedp.MouseEvent(input.DispatchMouseEventTypeMouseReleased, place[0], place[1], chromedp.ButtonLeft, chromedp.ClickCount(1)))
	b.waitFor(`location.pathname == "/runs/1"`)
}

func TestARunsPageStaysPutUntilItsEnd(t *testing.T) {
	run := stressRun(lab.Running, 1000)
	run.Left = time.Minute
	server, b := open(t, "/runs/1", run)
	b.waitForText("about 1m0s left")
	b.run(`window.count = [...document.querySelectorAll("td")].find((td) => td.textContent == "1,000");
		getSelection().selectAllChildren(count);
		window.line = document.querySelector("#listing1-line30");
		line.scrollIntoView();
		window.lineTop = line.getBoundingClientRect().top`)

	run = explained(run)
	run.Status = lab.Passed
	run.Sets[0].Outcomes[0].Count = 2000
	server.Lab.Update(1, runs.Update{Result: &run.Result})
	b.waitForText("needs reordering")
	b.check(`Math.abs(line.getBoundingClientRect().top - lineTop) <= 1 && line.isConnected`)
	b.check(`getSelection().toString().trim() == "1,000"`)

	b.run(`getSelection().removeAllRanges()`)
	b.waitFor(`count.textContent == "2,000" && count.isConnected`)
	b.check(`document.querySelectorAll("svg").length == 2`)
	// A bar is as long as its share, but never too short to see.
	b.check(`(([rare, common]) => rare.offsetWidth == 2 && common.offsetWidth > 100)(document.querySelectorAll("td.bars span"))`)
}

func lines(first, last int) []string {
	var list []string
	for n := first; n <= last; n++ {
		list = append(list, fmt.Sprintf("<i>printed %d.", n))
	}
	return list
}

func TestRecordsAndTheLogGrowWithoutSliding(t *testing.T) {
	run := named("steady", lab.Running)
	run.Log = lines(1, 300)
	server, b := open(t, "/runs/1", run)
	b.waitForText("Lines 251 to 300 of 300")
	server.Lab.Update(1, runs.Update{Records: queuetest.Numbers(1, 2), Log: lines(301, 302)})
	b.waitForText("Records 1 to 2 of 2")
	server.Lab.Update(1, runs.Update{Result: queuetest.Result(lab.Passed, 5), Records: queuetest.Numbers(3, 250), Log: lines(303, 1000)})
	b.waitForText("Records 1 to 100 of 250")
	b.waitForText("Lines 251 to 450 of 1,000")
	b.check(`document.querySelector(".listing div").textContent == "<i>printed 251."`)

	b.click(`a[data-key=Next][href$="#records"]`)
	b.waitForText("Records 101 to 200 of 250")
	b.check(`document.body.innerText.includes("Lines 251 to 450") && document.querySelector(":target").textContent == "Records"`)
}

func TestANoticeNamesWhyAPageIsNotUpdated(t *testing.T) {
	const inView = `(({top, bottom}) => top >= 0 && bottom <= innerHeight)(notices.getBoundingClientRect())`
	server, b := open(t, "/runs/1", stressRun(lab.Running, 1000))
	address := strings.TrimPrefix(server.URL, "http://")
	token := server.Token
	b.run(`scrollTo(0, 900)`)
	server.Stop()
	b.waitForText("The daemon does not answer")
	b.check(inView)
	b.click("#cancel")
	b.waitForText("Cancel did not work")

	server.Token = rand.Text()
	server.Serve(address)
	b.waitForText("lab.db.token")
	server.Stop()

	server.Token = token
	server.Serve(address)
	b.waitFor(`stale.textContent == ""`)
	b.click("#cancel")
	b.waitFor(`document.querySelector("h2").textContent.includes("cancelled") && notices.textContent == ""`)
}

func TestAFailureRisesInItsGroupAndKeepsTheFocus(t *testing.T) {
	b := newBrowser(t)
	server := dashboardtest.Start(t)
	server.Lab.Add(goTest("a", "TestA", lab.Running), goTest("b", "TestB", lab.Running), goTest("b", "TestC", lab.Running))
	b.do(chromedp.Navigate(server.URL + "/runs/1/group?token=" + server.Token))
	b.run(`window.focused = document.querySelector('[href="/runs/3"]'); focused.focus(); document.querySelector("details").open = false`)

	server.Lab.Update(3, runs.Update{Result: &lab.Result{Status: lab.Failed}})
	b.waitFor(`document.querySelector("td a") == focused`)
	b.check(`document.activeElement == focused && !document.body.innerText.includes("TestA")`)
	b.click("#cancel")
	b.waitForText("2 cancelled")
}
