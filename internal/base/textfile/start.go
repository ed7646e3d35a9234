package textfile

import (
	"io"
	"os"

	"github.com/gridbroker/gridbroker/units"
)

// Start gives the first bytes of a file's text, unchecked, to tell what kind of file it is.
func Start(path string, length units.Bytes) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(NewReader(file), int64(length)))
	return string(content), err
}
