package scaling

// This file decides whether A and B are two runs of one workload.

import (
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/contentionlab/contentionlab/lab/runs"
)

// identityDoubts says why these may not be two runs of one workload. A workload is
// known by its name. Its script and parameters may change, as those changes
// are what a comparison is there to judge.
func identityDoubts(a, b runs.Run) []string {
	const remedy = "if B is a version of A, give both the same name, or compare the two scripts themselves"
	sameScript := a.Script == b.Script
	var doubt string
	switch {
	case a.UID != "" && a.UID == b.UID:
		doubt = "A and B are the same run"
	case tookTurns(a, b): // Whoever ran them against each other has said what they are.
		return nil
	case a.Name != b.Name:
		doubt = fmt.Sprintf("%q and %q are different workloads (%s)", a.Name, b.Name, remedy)
	case sameScript && maps.Equal(a.Params, b.Params) && a.Index != b.Index:
		doubt = "the runs are different workloads of one suite"
	case sameScript, hasOwnName(a) && hasOwnName(b):
		return nil
	case !sameFileName(a, b) && (inSuite(a) || inSuite(b)):
		// A name such as "plain" only tells a workload from the others of its suite.
		doubt = fmt.Sprintf("the workloads called %q may be of different suites (if B is a version of A, run both from files of the same name)", a.Name)
	case isPipe(a) && !hasOwnName(a), isPipe(b) && !hasOwnName(b):
		doubt = "the scripts differ and have no name (" + remedy + ")"
	case !shareFields(a.Script, b.Script):
		doubt = "the scripts have little in common but a file name, since they use different fields (if B is a version of A, compare the two scripts themselves)"
	default:
		return nil
	}
	return []string{doubt}
}

// hasOwnName reports whether a workload is alone in its script, and has a name that its author chose.
func hasOwnName(run runs.Run) bool {
	if inSuite(run) {
		return false
	}
	spelledOut := regexp.MustCompile(`\bname\s*=\s*["']` + regexp.QuoteMeta(strings.ToValidUTF8(run.Name, "")) + `["']`)
	return !hasDefaultName(run) || spelledOut.MatchString(run.Script)
}

// hasDefaultName reports whether a workload is called after its file, as one is that has no name of its own.
func hasDefaultName(run runs.Run) bool {
	name := run.Name
	if inSuite(run) {
		name = strings.TrimSuffix(name, fmt.Sprint(" ", run.Index+1))
	}
	file := filepath.Base(run.File)
	return name == file || name == strings.TrimSuffix(file, filepath.Ext(file))
}

// pipeName matches what a pipe has in place of a file's name: "stdin", or the
// number in the /dev/fd/63 of a shell's <(command). Any script can come from there.
var pipeName = regexp.MustCompile(`^(stdin|-|\d+)$`)

func isPipe(run runs.Run) bool { return pipeName.MatchString(filepath.Base(run.File)) }

// sameFileName leaves out the folders, since two versions are often in two checkouts.
func sameFileName(a, b runs.Run) bool {
	return a.File != "" && filepath.Base(a.File) == filepath.Base(b.File) && !isPipe(a)
}

// inSuite also reads the index, because the first release did not store InSuite.
func inSuite(run runs.Run) bool { return run.InSuite || run.Index > 0 }

// shareFields reports whether more than half of the fields that the simpler script uses are in the other too.
// An edit keeps most of a workload's state, whereas unrelated scripts share a name such as "mu" at most.
func shareFields(aScript, bScript string) bool {
	a, b := fieldsIn(aScript), fieldsIn(bScript)
	shared := 0
	for name := range a {
		if b[name] {
			shared++
		}
	}
	return 2*shared > min(len(a), len(b)) || len(a)+len(b) == 0
}

var (
	luaComment = regexp.MustCompile(`--.*`)
	// fieldUse matches s.count and s.nodes[i].next, with the word before the dot if there is one.
	fieldUse  = regexp.MustCompile(`(?:([A-Za-z_]\w*)|\])\.([A-Za-z_]\w*)`)
	libraries = map[string]bool{"lab": true, "math": true, "string": true, "table": true, "os": true, "coroutine": true}
)

// fieldsIn reads the text, because a stored run has no list of its state's fields.
func fieldsIn(script string) map[string]bool {
	fields := map[string]bool{}
	for _, use := range fieldUse.FindAllStringSubmatch(luaComment.ReplaceAllString(script, ""), -1) {
		if !libraries[use[1]] {
			fields[use[2]] = true
		}
	}
	return fields
}
