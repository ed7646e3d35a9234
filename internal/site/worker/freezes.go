package worker

import (
	"context"
	"os"
	"os/signal"
	"syscall"
	"time"
)

const (
	// shortestFreeze is far above any wait for a CPU. The clock is read several times in it.
	shortestFreeze = 2 * time.Second
	// stopNotice is above the two seconds between Slurm's TSTP, which stops the tasks, and its STOP.
	stopNotice = 5 * time.Second
)

// skipFreezes keeps the clock from counting the time for which a batch manager suspends the whole job.
// STOP and the cgroup freezer cannot be caught, so a freeze shows only as a gap between two readings.
// It must be called before the clock starts.
func (c *clock) skipFreezes(ctx context.Context) {
	c.maxGap = shortestFreeze
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, syscall.SIGTSTP, syscall.SIGCONT)
	// It has a goroutine of its own, since a slow file system must not pass for a freeze.
	go func() {
		defer signal.Stop(signals)
		for tick := time.Tick(shortestFreeze / 4); ; {
			select {
			case <-ctx.Done():
				return
			case <-tick:
				c.now()
			case received := <-signals:
				if received == syscall.SIGTSTP {
					c.pause(stopNotice)
				} else {
					c.pause(0)
				}
			}
		}
	}()
}
