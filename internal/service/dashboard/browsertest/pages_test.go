package browsertest

import (
	"fmt"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/contentionlab/contentionlab/lab"
	"github.com/contentionlab/contentionlab/lab/runs"
)

func TestPagesFollowTheColorScheme(t *testing.T) {
	const (
		backgroundRed = `Number(getComputedStyle(document.body).backgroundColor.match(/\d+/))`
		textRed       = `Number(getComputedStyle(document.body).color.match(/\d+/))`
	)
	_, b := open(t, "/")
	b.setColorScheme("light")
	b.waitFor(backgroundRed + " > " + textRed)
	b.setColorScheme("dark")
	b.waitFor(backgroundRed + " < " + textRed)
}

func TestAfterBackAFormMatchesItsPage(t *testing.T) {
	server, b := open(t, "/", named("apple", lab.Passed), named("pear", lab.Passed), named("plum", lab.Failed))
	submit := func(field, value string) {
		b.run(fmt.Sprintf(`document.querySelector("[name=%s]").select()`, field))
		b.do(chromedp.KeyEvent(value + "\r"))
		b.waitFor(fmt.Sprintf(`location.search.includes("%s=%s")`, field, value))
	}
	submit("name", "apple")
	submit("name", "pear")
	b.run(`history.back()`)
	b.waitFor(`location.search.includes("apple") && document.querySelector("[name=name]").value == "apple"`)
	b.check(`document.querySelector("tbody").innerText.includes("apple")`)

	b.do(chromedp.Navigate(server.URL + "/compare?a=1&b=2"))
	submit("b", "3")
	b.run(`history.back()`)
	b.waitFor(`location.search.includes("b=2") && document.querySelector("[name=b]").value == "2"`)
}

// cutOff lists the text that reaches past the screen's edge, or past that of a box which scrolls.
const cutOff = `[...document.querySelectorAll("main *")]
	.filter((e) => e.checkVisibility() && !e.closest("svg"))
	.filter((e) => e.getBoundingClientRect().right > innerWidth || e.matches(".scroll, pre, .listing") && e.scrollWidth > e.clientWidth)
	.map((e) => e.textContent.slice(0, 60))`

func TestNothingIsCutOffOnAPhone(t *testing.T) {
	server, b := open(t, "/", explained(stressRun(lab.Passed, 2000)), stressRun(lab.Passed, 1000), throughputRun(longWord), hungTest())
	sweep := []runs.Run{throughputRun("mutex"), throughputRun(longWord), throughputRun("mutex"), throughputRun(longWord)}
	for i := range sweep {
		sweep[i].Request = runs.Request{Index: i % 2, InSuite: true, Swept: []string{"reads"}, Params: map[string]string{"reads": fmt.Sprint(hostileName, i/2)}}
	}
	server.Lab.Add(sweep...)
	server.Lab.Add(goTest("example.com/fine", "TestFine", lab.Passed), hungTest())
	for _, width := range []int64{360, 390} {
		b.do(chromedp.EmulateViewport(width, 740))
		for path, answer := range map[string]string{
			"/":                "hung",
			"/runs/1":          "needs reordering",
			"/runs/3":          "12.5 µs",
			"/runs/4":          longWord + ".mu",
			"/compare?a=1&b=2": "slower",
			"/runs/5/group":    "25.0 M",
			"/runs/9/group":    "TestStop",
		} {
			b.do(chromedp.Navigate(server.URL + path))
			b.waitForText(answer)
			b.check(`!document.querySelector("img")`)
			if cut := evaluate[[]string](b, cutOff); len(cut) > 0 {
				t.Errorf("%s at %d pixels cuts off %q", path, width, cut)
			}
		}
	}
}

func TestAStepLeadsToItsSourceAndBack(t *testing.T) {
	const targetInView = `(({top, bottom}) => top > 100 && bottom < innerHeight - 100)(document.querySelector(":target").getBoundingClientRect())`
	_, b := open(t, "/runs/1", hungTest())
	b.click(".lane3 a")
	b.waitFor(`document.querySelector(":target").textContent.includes("line40()") && ` + targetInView)
	b.check(`!document.querySelector("img")`)
	b.run(`history.back()`)
	b.waitFor(`location.hash == "" && document.querySelector(".lane3 a").getBoundingClientRect().top > 0`)
}
