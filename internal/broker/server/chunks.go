package server

import (
	"io"
	"time"
)

// Over SSH each write is a frame, and the other messages wait while one is sent. Large frames cost less CPU time,
// so they grow while the link takes them at once.
const (
	smallestChunk, largestChunk = 32 << 10, 256 << 10
	promptWrite                 = 50 * time.Millisecond
)

// chunkedWriter cuts what is written into chunks that suit the speed of the link.
type chunkedWriter struct {
	to io.Writer
	// size is that of the next chunk, or zero for the smallest.
	size int
}

func (c *chunkedWriter) Write(content []byte) (written int, _ error) {
	for written < len(content) {
		size, began := max(c.size, smallestChunk), time.Now()
		count, err := c.to.Write(content[written:min(written+size, len(content))])
		if written += count; err != nil {
			return written, err
		}
		// It grows slowly, since the buffers of a slow link also take a few writes at once.
		c.size = min(size+smallestChunk/16, largestChunk)
		if time.Since(began) > promptWrite {
			c.size = 0
		}
	}
	return written, nil
}
