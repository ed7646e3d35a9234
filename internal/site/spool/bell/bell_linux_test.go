package bell

import (
	"testing"
	"time"
)

func TestTheLastOfManyRingsIsHeard(t *testing.T) {
	name, heard := For(t.TempDir()), make(chan bool)
	name.Ring()
	if err := name.Listen(t.Context(), time.Millisecond, func() { heard <- true }); err != nil {
		t.Fatal(err)
	}
	if name.Listen(t.Context(), 0, nil) == nil {
		t.Error("the bell has two listeners")
	}
	for range 3 {
		// More than its queue holds, while the listener is busy.
		for range 2000 {
			name.Ring()
		}
		select {
		case <-heard:
		case <-time.After(time.Minute):
			t.Fatal("no ring was heard")
		}
	}
}
