package dashboard

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/contentionlab/contentionlab/internal/base/params"
	"github.com/contentionlab/contentionlab/lab/runs"
)

// defaultFile names, in messages, a script that was submitted without a name.
const defaultFile = "script.lua"

// A submission is the part of a runs.Request that a client may choose.
type submission struct {
	File     string            `json:"file"`
	Script   string            `json:"script"`
	Params   map[string]string `json:"params"`
	Sweep    []runs.Parameter  `json:"sweep"`
	Seed     uint64            `json:"seed"`
	Settings runs.Settings     `json:"settings"`
}

// readSubmission reads the request of POST /api/runs.
func readSubmission(r *http.Request) (runs.Request, error) {
	// A byte-order mark says that the body is UTF-16, as some Windows tools write it.
	body, err := io.ReadAll(transform.NewReader(r.Body, unicode.BOMOverride(transform.Nop)))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return runs.Request{}, statusErrorf(http.StatusRequestEntityTooLarge, "the body is past the limit of %d MiB", maxBody>>20)
	}
	if err != nil {
		return runs.Request{}, statusError{http.StatusBadRequest, err}
	}
	sub, err := parseSubmission(body, newQuery(r))
	if err != nil {
		return runs.Request{}, statusError{http.StatusBadRequest, err}
	}
	return runs.Request{
		File:     cmp.Or(sub.File, defaultFile),
		Script:   sub.Script,
		Params:   sub.Params,
		Sweep:    sub.Sweep,
		Seed:     sub.Seed,
		Settings: sub.Settings,
	}, nil
}

// parseSubmission takes a JSON object, or a bare script with the rest in the query.
// It goes by the body and not by the Content-Type, which curl sets to that of a
// form. No script starts with a brace.
func parseSubmission(body []byte, q *query) (sub submission, err error) {
	if bytes.HasPrefix(bytes.TrimSpace(body), []byte("{")) {
		sub, err = parseObject(body)
	} else {
		sub, err = parseBareScript(body, q)
	}
	if err != nil {
		return sub, err
	}
	if err := q.check(); err != nil {
		return sub, err
	}
	if sub.Script == "" {
		return sub, errors.New(`there is no script; send its text as the body, or as "script" in a JSON object`)
	}
	return sub, nil
}

func parseBareScript(body []byte, q *query) (submission, error) {
	sub := submission{Script: string(body), File: q.text("file"), Seed: parameter(q, "seed", runs.NewSeed(), parseSeed)}
	values, err := params.Parse(q.all("set"))
	if err != nil {
		return sub, fmt.Errorf("set: %w", err)
	}
	sub.Params = values
	sub.Settings.Only = q.all("only")
	sub.Sweep, err = runs.ParseSweep(q.all("sweep"))
	if err != nil {
		return sub, fmt.Errorf("sweep: %w", err)
	}
	return sub, nil
}

func parseObject(body []byte) (submission, error) {
	sub := submission{Seed: runs.NewSeed()} // unless the object has one
	decoder := json.NewDecoder(bytes.NewReader(body))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&sub); err != nil {
		return sub, fmt.Errorf("%w; the body is an object with script, file, params, sweep, seed and settings", err)
	}
	if rest := body[decoder.InputOffset():]; len(bytes.TrimSpace(rest)) > 0 {
		return sub, errors.New("the body goes on after its object; submit one script at a time")
	}
	return sub, checkUniqueKeys(body, "")
}

// checkUniqueKeys refuses an object that has a key twice, or holds one that does.
// encoding/json keeps the last value without an error. The value has been decoded
// once already, and path is its place in the body, such as "settings.".
func checkUniqueKeys(value []byte, path string) error {
	decoder := json.NewDecoder(bytes.NewReader(value))
	first, err := decoder.Token()
	if err != nil || first != json.Delim('{') {
		return err
	}
	seen := map[string]bool{}
	for decoder.More() {
		token, err := decoder.Token()
		if err != nil {
			return err
		}
		key := token.(string)
		if path != "params." {
			// encoding/json matches a struct's fields in any case. Going through
			// upper case also folds the letters that have two lower cases.
			key = strings.ToLower(strings.ToUpper(key))
		}
		if seen[key] {
			return fmt.Errorf("%s%s is given more than once", path, key)
		}
		seen[key] = true

		var member json.RawMessage
		if err := decoder.Decode(&member); err != nil {
			return err
		}
		if err := checkUniqueKeys(member, path+key+"."); err != nil {
			return err
		}
	}
	return nil
}
