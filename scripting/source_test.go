package scripting

import (
	"bytes"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

// The script has a mistake, so that the line and its text are compared too.
func TestSavedFormsReadAlike(t *testing.T) {
	const clean = "-- größe\nreturn {\n  cylces = 1,\n}\n"
	_, want := load(t, clean)
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	for name, saved := range map[string]string{
		"byte-order mark": "\ufeff" + clean,
		"UTF-16":          utf16,
		"Latin-1":         strings.Replace(clean, "öß", "\xf6\xdf", 1),
		"CRLF":            strings.ReplaceAll(clean, "\n", "\r\n"),
		"CR":              strings.ReplaceAll(clean, "\n", "\r"),
		"#!":              "#!/usr/bin/env lab " + clean,
	} {
		text, err := Decode(strings.NewReader(saved))
		if err == nil {
			_, err = load(t, text)
		}
		if err == nil || err.Error() != want.Error() {
			t.Errorf("%s: got %v, want %v", name, err, want)
		}
	}
}

func TestLitmusIsToldFromLua(t *testing.T) {
	const test = "X86 one\n{ }\n P0 ;\n MOV [x],$1 ;\nexists (x=1)\n"
	for file, translated := range map[string]bool{"a.litmus": true, "A.LITMUS": true, "stdin": true, "a.lua": false} {
		if text, err := Translate(file, test); err != nil || (text != test) != translated {
			t.Errorf("%s: got %q, %v", file, text, err)
		}
	}
	if text, _ := Translate("stdin", "C = 1\n"+idleScript); !strings.HasPrefix(text, "C = 1") {
		t.Errorf("Lua was translated to %q", text)
	}
}

func TestSizeLimit(t *testing.T) {
	text := idleScript + strings.Repeat(" ", MaxSize-len(idleScript))
	if _, err := load(t, text); err != nil {
		t.Errorf("at the limit: %v", err)
	}
	_, err := load(t, text+" ")
	wantError(t, err, "1 MiB")
	_, err = Decode(bytes.NewReader(make([]byte, MaxSize+1)))
	wantError(t, err, "1 MiB")
}
