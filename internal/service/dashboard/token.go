package dashboard

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"strings"

	"github.com/contentionlab/contentionlab/store"
)

const (
	// minTokenLength is the least that rand.Text returns: 128 bits.
	minTokenLength = 26
	// tokenMode is that of a regular file which only its owner can read.
	tokenMode fs.FileMode = 0o600
)

// TokenFile returns the path of the file that keeps the token of a store's dashboard.
func TokenFile(s *store.Store) string { return s.Path() + ".token" }

// Link returns the address that opens a dashboard, given its URL and its token.
func Link(dashboardURL, token string) string {
	return dashboardURL + "/?" + tokenParameter + "=" + url.QueryEscape(token)
}

// Token returns the token that is kept in a file, so that a link outlives a
// restart. It makes a new one unless the file is there, whole and private.
func Token(path string) (string, error) {
	if token, ok := ReadToken(path); ok {
		return token, nil
	}
	token := rand.Text()
	if err := writeToken(path, token); err != nil {
		return "", fmt.Errorf("keeping the dashboard's token: %w", err)
	}
	return token, nil
}

// ReadToken is like Token, but makes none.
func ReadToken(path string) (token string, ok bool) {
	info, err := os.Lstat(path)
	if err != nil || info.Mode() != tokenMode {
		return "", false
	}
	text, err := os.ReadFile(path)
	token = strings.TrimSpace(string(text))
	return token, err == nil && len(token) >= minTokenLength
}

// writeToken makes a new file. os.WriteFile would keep the mode of an old one, and follow a link.
func writeToken(path, token string) error {
	if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, tokenMode)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintln(file, token)
	return errors.Join(err, file.Close())
}
