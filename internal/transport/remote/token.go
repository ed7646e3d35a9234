package remote

import (
	"fmt"
	"strings"

	"github.com/gridbroker/gridbroker/internal/base/textfile"
)

// ReadToken gives the secret in a file.
func ReadToken(path string) (string, error) {
	text, err := textfile.Read(path, maxFileBytes)
	if err != nil {
		return "", err
	}
	return ParseToken(path, text)
}

// ParseToken gives the secret in a text that came from source. No error repeats the text.
func ParseToken(source, text string) (string, error) {
	secret := strings.TrimSpace(text)
	if secret == "" || strings.ContainsFunc(secret, func(r rune) bool { return r <= ' ' || r > '~' || r == '"' }) {
		return "", fmt.Errorf("%s should hold one token and nothing else, as `gridbroker token create` prints it without --json", source)
	}
	return secret, nil
}
