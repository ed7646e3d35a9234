package checksum

import (
	"crypto/sha256"
	"encoding/hex"
	"hash"
	"io"
	"strings"
	"sync"
)

// Valid reports whether text has the form of a checksum. Such text is safe to use as a file's name.
func Valid(text string) bool {
	return len(text) == 2*sha256.Size && strings.Trim(text, "0123456789abcdef") == ""
}

// Of gives the checksum of content.
func Of(content []byte) string {
	sum := sha256.Sum256(content)
	return hex.EncodeToString(sum[:])
}

const bufferSize = 256 << 10

// buffers keeps thousands of small files from making a buffer each.
var buffers = sync.Pool{New: func() any { return new([bufferSize]byte) }}

// Read reads content to its end, and gives the checksum and the size of what it has read.
func Read(content io.Reader) (sum string, size int64, err error) {
	h := New()
	size, err = h.Tee(io.Discard, content)
	return h.Checksum(), size, err
}

// Copy is io.Copy with a large buffer that is used again.
func Copy(to io.Writer, content io.Reader) (int64, error) {
	buffer := buffers.Get().(*[bufferSize]byte)
	defer buffers.Put(buffer)
	// The wrapper hides a file's WriteTo, which would ignore the buffer.
	return io.CopyBuffer(to, struct{ io.Reader }{content}, buffer[:])
}

// Hash is a writer that computes the checksum of a stream.
type Hash struct{ hash.Hash }

// New gives the Hash of an empty stream.
func New() *Hash { return &Hash{sha256.New()} }

// Checksum gives the checksum of what has been written so far.
func (h *Hash) Checksum() string { return hex.EncodeToString(h.Sum(nil)) }
