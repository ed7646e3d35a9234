package timeline

import (
	"encoding/binary"
	"time"
)

// history is a job's changes of state. Gang scheduling makes many, so they are packed, most in two bytes. A change is
// one varint, with the whole seconds since the last above the state. Any nanoseconds follow in another.
type history struct {
	packed []byte
	// at is the time of the last change that was added, or taken.
	at time.Duration
}

const (
	stateMask      = 0b0111
	hasNanoseconds = 0b1000
	secondsShift   = 4
)

func (h *history) add(at time.Duration, state State) {
	since := at - h.at
	h.at = at
	head := uint64(since/time.Second)<<secondsShift | uint64(state)
	if since%time.Second == 0 {
		h.packed = binary.AppendUvarint(h.packed, head)
	} else {
		h.packed = binary.AppendUvarint(binary.AppendUvarint(h.packed, head|hasNanoseconds), uint64(since%time.Second))
	}
}

func (h *history) take() (time.Duration, State) {
	head := h.takeNumber()
	h.at += time.Duration(head>>secondsShift) * time.Second
	if head&hasNanoseconds != 0 {
		h.at += time.Duration(h.takeNumber())
	}
	return h.at, State(head & stateMask)
}

func (h *history) takeNumber() uint64 {
	number, size := binary.Uvarint(h.packed)
	h.packed = h.packed[size:]
	return number
}
