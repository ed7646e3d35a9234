package spool

import (
	"crypto/sha256"
	"encoding/hex"
	"io"
	"os"
	"sync"
)

// buffers keeps thousands of small files from making a buffer each.
var buffers = sync.Pool{New: func() any { return new([256 << 10]byte) }}

// Checksum reads content to its end, and gives the name that it has in a spool.
func Checksum(content io.Reader) (string, error) {
	buffer := buffers.Get().(*[256 << 10]byte)
	defer buffers.Put(buffer)
	hash := sha256.New()
	_, err := io.CopyBuffer(hash, struct{ io.Reader }{content}, buffer[:])
	return hex.EncodeToString(hash.Sum(nil)), err
}

// ChecksumOf gives the checksum of the file at path.
func ChecksumOf(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	return Checksum(file)
}
