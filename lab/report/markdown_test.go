package report

import (
	"strings"
	"testing"
)

func TestMarkdownKeepsTextAsText(t *testing.T) {
	table := &Table{Columns: []Column{{Title: "t*"}}, Rows: [][]Cell{{{Text: "a|b\\|\n<b>"}}}}
	for want, block := range map[string]Block{
		`## \<b\>\[x\](y) \_a\_ 1_2_0 \&amp;`:   {Heading: "<b>[x](y) _a_ 1_2_0 &amp;"},
		`1\. not a list`:                        {Text: "1. not a list"},
		`\---`:                                  {Text: "---"},
		`1.5 is a number`:                       {Text: "1.5 is a number"},
		"````\n```\n# x\n````":                  {Text: "```\n# x"},
		`| t\* |`:                               {Table: table},
		`| a\|b` + `\\\\\|` + `\\n\<b\>` + " |": {Table: table},
	} {
		var out strings.Builder
		if err := (Document{block}).WriteMarkdown(&out); err != nil || !strings.Contains("\n"+out.String(), "\n"+want+"\n") {
			t.Errorf("got %s, want %s", &out, want)
		}
	}
}
