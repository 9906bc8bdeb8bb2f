package page_test

import (
	"fmt"
	"log"

	"github.com/contentionlab/contentionlab/lab/report"
	"github.com/contentionlab/contentionlab/lab/report/page"
)

func ExampleFragment() {
	html, err := page.Fragment(report.Document{{Heading: "<b>: passed", Tone: report.Good}}, "/runs/")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(html)
	// Output: <h2 class="good" data-key="&lt;b&gt;">&lt;b&gt;: passed</h2>
}
