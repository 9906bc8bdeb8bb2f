package params

import (
	"maps"
	"strings"
	"testing"
)

func TestParse(t *testing.T) {
	got, err := Parse([]string{" n =1", "N=2", "note=a = b, c ", "empty="})
	want := map[string]string{"n": "1", "N": "2", "note": "a = b, c ", "empty": ""}
	if err != nil || !maps.Equal(got, want) {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
}

func TestParseRefuses(t *testing.T) {
	for _, test := range []struct {
		assignments []string
		want        string
	}{
		{[]string{"n"}, "needs a name and a value"},
		{[]string{" =1"}, "needs a name and a value"},
		{[]string{"n=1", "m=2", "n =3"}, `n is given twice, as "1" and as "3"`},
	} {
		_, err := Parse(test.assignments)
		if err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("Parse(%q) gave %v, want %q", test.assignments, err, test.want)
		}
	}
}
