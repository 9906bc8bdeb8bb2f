package timeline

import (
	"fmt"
	"path"
	"regexp"
	"strings"
)

var (
	// packageVerdict matches the last lines that each call of testing.M.Run prints.
	packageVerdict = regexp.MustCompile(`(?m)^(PASS|FAIL|testing: warning: no tests to run)\n`)
	// raceExtras matches the rules around a race report, and where its goroutines were started, which the headings tell.
	raceExtras    = regexp.MustCompile(`(?m)^==================\n|^\n?Goroutine \d+ \(\w+\) created at:\n(?: .*\n)*`)
	raceGoroutine = regexp.MustCompile(`(?m) at 0x[0-9a-f]+ by (?:main goroutine|goroutine (\d+)):$`)
)

// cleanOutput returns what the process printed, without the frames and tracebacks that would
// not help. Goroutines get their numbers in the timeline, in place of the runtime's.
func (t *teller) cleanOutput() string {
	output := packageVerdict.ReplaceAllString(t.Output, "")
	switch t.Kind {
	case Race:
		output = raceExtras.ReplaceAllString(output, "")
		output = raceGoroutine.ReplaceAllStringFunc(output, func(match string) string {
			return " by " + t.goroutineName(t.byRaceID(raceGoroutine.FindStringSubmatch(match)[1])) + ":"
		})
	case Panic:
		output = t.keepFirstTraceback(output)
	}
	output = printedFrame.ReplaceAllStringFunc(output, func(printed string) string {
		f := parsePrintedFrames(printed)[0]
		if t.isNoise(f) {
			return ""
		}
		parts := printedFrame.FindStringSubmatch(printed)
		return fmt.Sprintf("%s\n%s%s:%d\n", parts[1], parts[2], f.file, f.line)
	})
	// The detector's stack for an atomic or a WaitGroup may have had none of the user's frames.
	for _, s := range t.shown {
		if s.racing {
			bare := regexp.MustCompile(`(?m)( by ` + t.goroutineName(s.by) + `:\n)$`)
			output = bare.ReplaceAllString(output, "${1}  "+t.placeName(s.place)+"\n")
		}
	}
	return strings.Trim(output, "\n")
}

// mostTracebackLines keeps the traceback of a stack overflow short.
const mostTracebackLines = 40

// keepFirstTraceback drops all tracebacks of a crash but that of the goroutine at fault.
func (t *teller) keepFirstTraceback(output string) string {
	crash := lastCrash(output)
	if crash == nil {
		return output
	}
	before, report := output[:crash[0]], output[crash[0]:]
	heading := dumpHeading.FindStringIndex(report)
	if heading == nil {
		return output
	}
	message, _, _ := strings.Cut(report[:heading[0]], "\nruntime stack:\n")
	traceback, _, _ := strings.Cut(report[heading[1]:], "\n\n")
	lines := strings.Split(traceback, "\n")
	traceback = strings.Join(lines[:min(len(lines), mostTracebackLines)], "\n")
	return before + message + t.goroutineName(t.running) + ":\n" + traceback + "\n"
}

// isNoise reports whether a frame belongs to lab, the runtime or package testing.
func (t *teller) isNoise(f frame) bool {
	f.function = strings.TrimPrefix(f.function, "created by ")
	if !f.standard(t.GOROOT) {
		return f.generated() || f.own()
	}
	folder := strings.TrimPrefix(path.Dir(f.file), t.GOROOT+"/src/")
	machinery := folder == "runtime" || folder == "runtime/debug" || folder == "testing" || strings.HasPrefix(folder, "internal/")
	return machinery || strings.HasPrefix(f.function, "sync/atomic.lab")
}
