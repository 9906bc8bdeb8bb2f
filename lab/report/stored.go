package report

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/contentionlab/contentionlab/lab/runs"
)

// Show reports on one stored run in full: its results, how and where it ran, its script and its log.
func Show(r runs.Run) Document { return append(Runs(r), details(r)...) }

// ShowWithTimelines is Show for a page, which has room for the timelines of harmless outcomes too.
func ShowWithTimelines(r runs.Run) Document {
	return slices.Concat(Runs(r), Witnesses(r.Result), details(r))
}

func details(r runs.Run) Document {
	facts := &Table{Columns: make([]Column, 2)}
	add := func(name, value string) {
		if value != "" {
			facts.Rows = append(facts.Rows, []Cell{{Text: name, Tone: Quiet}, {Text: value}})
		}
	}
	add("File", r.File)
	add("Parameters", parameters(r.Params))
	add("Flags", flags(r.Settings))
	add("Seed", strconv.FormatUint(r.Seed, 10))
	add("Machine", machine(r.Machine))
	add("Submitted", moment(r.Submitted))
	add("Started", moment(r.Started))
	add("Took", took(r))
	if r.Records > 0 {
		add("Records", Count(r.Records))
	}
	d := Document{{Heading: "Details"}, {Table: facts}}
	if r.Script != "" {
		d = append(d, Block{Heading: "Script"}, Block{Code: numbered(r.Script)})
	}
	if len(r.Log) > 0 {
		d = append(d, Block{Heading: "Log"}, Block{Code: strings.Join(r.Log, "\n")})
	}
	return d
}

// History lists stored runs, one to a row, in the order given.
func History(rs []runs.Run) Document {
	if len(rs) == 0 {
		return Document{{Text: "No runs."}}
	}
	t := newTable(len(rs))
	t.addColumn(Column{Title: "ID", Numeric: true}, func(i int) Cell { return Cell{Text: strconv.FormatInt(rs[i].ID, 10), Run: rs[i].ID} })
	t.addColumn(Column{Title: "Name"}, func(i int) Cell { return Cell{Text: shorten(rs[i].Name, 60), Run: rs[i].ID} })
	t.addColumn(Column{Title: "Status"}, func(i int) Cell { return Cell{Text: string(rs[i].Status), Tone: statusTone(rs[i].Status)} })
	t.addColumn(Column{Title: "Mode", Minor: true}, func(i int) Cell { return Cell{Text: string(rs[i].Mode)} })
	t.addColumn(Column{Title: "Threads", Numeric: true, Minor: true}, func(i int) Cell { return Cell{Text: threadCounts(rs[i])} })
	t.addFigures("Cycles", func(i int) string { return Count(rs[i].Cycles()) })
	t.addColumn(Column{Title: "Took", Numeric: true, Minor: true}, func(i int) Cell { return Cell{Text: took(rs[i])} })
	t.addColumn(Column{Title: "Submitted"}, func(i int) Cell { return Cell{Text: moment(rs[i].Submitted), Tone: Quiet} })
	return Document{{Table: t}}
}

func threadCounts(r runs.Run) string {
	counts := make([]int, len(r.Sets))
	for i, set := range r.Sets {
		counts[i] = set.Threads
	}
	if len(counts) > 4 {
		return fmt.Sprintf("%d…%d", slices.Min(counts), slices.Max(counts))
	}
	return commaList(counts)
}

func commaList(numbers []int) string {
	return strings.ReplaceAll(strings.Trim(fmt.Sprint(numbers), "[]"), " ", ",")
}

func moment(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.Local().Format(time.DateTime)
}

func took(r runs.Run) string {
	if r.Started.IsZero() || r.Ended.IsZero() {
		return ""
	}
	return Duration(float64(max(0, r.Ended.Sub(r.Started))))
}

func parameters(params map[string]string) string {
	var pairs []string
	for _, name := range slices.Sorted(maps.Keys(params)) {
		pairs = append(pairs, name+"="+params[name])
	}
	return strings.Join(pairs, ", ")
}

// flags spells settings as they would be typed.
func flags(s runs.Settings) string {
	var words []string
	add := func(given bool, text string) {
		if given {
			words = append(words, text)
		}
	}
	add(s.PoolSize, "(lab poolsize)")
	add(s.Mode != "", "--mode "+string(s.Mode))
	add(s.Cycles != 0, fmt.Sprint("--cycles ", s.Cycles))
	add(s.Duration != 0, "--duration "+s.Duration.String())
	add(len(s.Threads) != 0, "--threads "+commaList(s.Threads))
	add(s.CPUs != 0, fmt.Sprint("--cpus ", s.CPUs))
	add(s.Stall != 0, "--stall "+s.Stall.String())
	add(s.Timeout != 0, "--timeout "+s.Timeout.String())
	add(s.FailFast, "--fail-fast")
	return strings.Join(words, " ")
}

// numbered gives a script the line numbers that messages and timelines refer to.
func numbered(script string) string {
	lines := strings.Split(strings.TrimRight(script, "\r\n"), "\n")
	width := len(strconv.Itoa(len(lines)))
	for i, line := range lines {
		lines[i] = strings.TrimRight(fmt.Sprintf("%*d  %s", width, i+1, line), " \r")
	}
	return strings.Join(lines, "\n")
}

func machine(m runs.Machine) string {
	if m.CPUs == 0 {
		return ""
	}
	return strings.TrimPrefix(fmt.Sprintf("%s, %s, %s/%s, %s", m.CPUModel, plural(m.CPUs, "CPU"), m.OS, m.Arch, m.GoVersion), ", ")
}
