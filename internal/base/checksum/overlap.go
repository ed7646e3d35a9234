package checksum

import "io"

const (
	// overlapFrom is the size from which a second goroutine saves more than it costs.
	overlapFrom = 4 << 20
	// buffersAhead is how far reading may run ahead of hashing.
	buffersAhead = 4
)

// Tee copies content to a writer, and adds it to the hash. Large content is hashed on another core meanwhile.
// Whatever has been read is written at once, so a stream that breaks loses nothing.
func (h *Hash) Tee(to io.Writer, content io.Reader) (size int64, err error) {
	size, err = Copy(io.MultiWriter(to, h), io.LimitReader(content, overlapFrom))
	if err != nil || size < overlapFrom {
		return size, err
	}
	free, filled := make(chan []byte, buffersAhead), make(chan []byte, buffersAhead)
	for range buffersAhead {
		buffer := buffers.Get().(*[bufferSize]byte)
		defer buffers.Put(buffer)
		free <- buffer[:]
	}
	hashed := make(chan struct{})
	go func() {
		defer close(hashed)
		for chunk := range filled {
			h.Write(chunk)
			free <- chunk[:bufferSize]
		}
	}()
	defer func() {
		close(filled)
		<-hashed
	}()
	for err == nil {
		chunk := <-free
		var count int
		count, err = content.Read(chunk)
		filled <- chunk[:count]
		if _, err := to.Write(chunk[:count]); err != nil {
			return size, err
		}
		size += int64(count)
	}
	if err == io.EOF {
		return size, nil
	}
	return size, err
}
