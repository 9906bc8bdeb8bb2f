package dashboard

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
)

// shortestToken is the least that rand.Text returns: 128 bits.
const shortestToken = 26

// Token returns the token that a file of mode 0600 keeps, so that a link outlives
// a restart. It makes a new one unless the file is there, whole and private.
func Token(path string) (string, error) {
	if info, err := os.Lstat(path); err == nil && info.Mode() == 0o600 {
		text, err := os.ReadFile(path)
		if token := strings.TrimSpace(string(text)); err == nil && len(token) >= shortestToken {
			return token, nil
		}
	}
	token := rand.Text()
	if err := replace(path, token+"\n"); err != nil {
		return "", fmt.Errorf("keeping the dashboard's token: %w", err)
	}
	return token, nil
}

// replace makes a new file, since the old one may have another mode or be a link.
func replace(path, text string) error {
	if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = file.WriteString(text)
	return errors.Join(err, file.Close())
}
