package tail

import (
	"strings"
	"sync"
)

// Buffer keeps the last Size bytes that are written to it. It is safe for concurrent use.
type Buffer struct {
	Size  int
	mutex sync.Mutex
	kept  []byte
}

func (b *Buffer) Write(text []byte) (int, error) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	b.kept = append(b.kept, text...)
	b.kept = b.kept[max(len(b.kept)-b.Size, 0):]
	return len(text), nil
}

// String gives valid text, though the cut may fall inside a character.
func (b *Buffer) String() string {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	return strings.ToValidUTF8(string(b.kept), "\uFFFD")
}
