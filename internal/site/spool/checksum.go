package spool

import (
	"os"

	"github.com/gridbroker/gridbroker/internal/base/checksum"
)

// ChecksumOf gives the checksum of the file at path.
func ChecksumOf(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	sum, _, err := checksum.Read(file)
	return sum, err
}
