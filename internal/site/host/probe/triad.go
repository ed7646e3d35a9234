package probe

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/gridbroker/gridbroker/internal/site/host/hostcpu"
	"github.com/gridbroker/gridbroker/units"
)

const (
	// STREAM counts two reads and a write for each element, whatever more the caches move.
	arrays      = 3
	elementSize = 8
	// unroll is the number of elements that triad takes at a time.
	unroll = 4

	leastPasses, mostPasses = 3, 20
)

// measureTriad gives the bandwidth of the best pass of a thread on each
// processor, over arrays that the threads divide among them.
func measureTriad(ctx context.Context, cpus []hostcpu.CPU, array units.Bytes, allowed time.Duration) (units.Bandwidth, error) {
	length := max(int(array)/elementSize/len(cpus)/unroll, 1) * unroll
	team := threadPool{done: make(chan error)}
	for _, cpu := range cpus {
		start := make(chan struct{})
		team.starts = append(team.starts, start)
		go team.work(cpu.ID, length, start)
	}
	defer team.stop()
	if err := team.wait(); err != nil {
		return 0, err
	}
	best, began := team.pass(), time.Now()
	for passes := 1; passes < leastPasses || passes < mostPasses && time.Since(began) < allowed; passes++ {
		if err := ctx.Err(); err != nil {
			return 0, err
		}
		best = min(best, team.pass())
	}
	return units.Bandwidth(float64(arrays*elementSize*length*len(cpus)) / best.Seconds()), nil
}

// threadPool is some pinned threads. Each reports on done when it is ready, after each pass, and when it has left.
type threadPool struct {
	starts []chan struct{}
	done   chan error
}

func (t *threadPool) pass() time.Duration {
	began := time.Now()
	for _, start := range t.starts {
		start <- struct{}{}
	}
	_ = t.wait() // A pass cannot fail.
	return time.Since(began)
}

func (t *threadPool) wait() (err error) {
	for range t.starts {
		err = cmp.Or(err, <-t.done)
	}
	return err
}

func (t *threadPool) stop() {
	for _, start := range t.starts {
		close(start)
	}
	_ = t.wait()
}

func (t *threadPool) work(cpu, length int, start <-chan struct{}) {
	runtime.LockOSThread() // for good: a pinned thread must end with its goroutine
	defer func() { t.done <- nil }()
	// A page lies on the NUMA node of the thread that touches it first, and Go's heap would reuse pages.
	pinErr := hostcpu.Pin([]int{cpu})
	mapped, err := unix.Mmap(-1, 0, arrays*elementSize*length, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_ANON|unix.MAP_PRIVATE)
	if err != nil {
		t.done <- fmt.Errorf("allocate the arrays: %w", err)
		return
	}
	defer unix.Munmap(mapped)
	all := unsafe.Slice((*float64)(unsafe.Pointer(&mapped[0])), arrays*length)
	for i := range all {
		all[i] = 1
	}
	t.done <- pinErr
	for range start {
		triad(all[:length], all[length:2*length], all[2*length:], 3)
		t.done <- nil
	}
}

// triad is unrolled because the compiler does not, and one core would be bound by the loop rather than by memory.
func triad(a, b, c []float64, scalar float64) {
	for i := 0; i+unroll <= len(a); i += unroll {
		a, b, c := (*[unroll]float64)(a[i:i+unroll]), (*[unroll]float64)(b[i:i+unroll]), (*[unroll]float64)(c[i:i+unroll])
		a[0] = b[0] + scalar*c[0]
		a[1] = b[1] + scalar*c[1]
		a[2] = b[2] + scalar*c[2]
		a[3] = b[3] + scalar*c[3]
	}
}
