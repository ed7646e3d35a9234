package server

import (
	"bytes"
	"math/rand/v2"
	"testing"
	"testing/synctest"
	"time"
)

// steadyLink takes some bytes a second, and notes its largest write.
type steadyLink struct {
	bytes.Buffer
	rate, largest int
}

func (l *steadyLink) Write(content []byte) (int, error) {
	time.Sleep(time.Duration(len(content)) * time.Second / time.Duration(l.rate))
	l.largest = max(l.largest, len(content))
	return l.Buffer.Write(content)
}

func TestChunksAreLargeOnlyOnAFastLink(t *testing.T) {
	content := make([]byte, 24<<20+1)
	_, _ = rand.NewChaCha8([32]byte{}).Read(content)
	for rate, want := range map[int]int{100e3: smallestChunk, 100e6: largestChunk} {
		synctest.Test(t, func(t *testing.T) {
			link := &steadyLink{rate: rate}
			written, err := (&chunkedWriter{to: link}).Write(content)
			if err != nil || written != len(content) || !bytes.Equal(link.Bytes(), content) || link.largest != want {
				t.Errorf("at %d bytes a second, %d were written in chunks of up to %d: %v", rate, written, link.largest, err)
			}
		})
	}
}
