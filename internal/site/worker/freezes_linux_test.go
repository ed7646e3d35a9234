package worker_test

import (
	"os"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/internal/site/spool/record"
	"github.com/gridbroker/gridbroker/internal/transport/wire"
)

func TestTheClockSkipsAFreezeOnlyUnderABatchManager(t *testing.T) {
	// A worker that hears TSTP two seconds late takes the gap for a freeze, so at most those two are counted.
	const frozen = 5 * time.Second
	for name, c := range map[string]struct {
		batch  bool
		signal syscall.Signal
	}{"STOP": {true, syscall.SIGSTOP}, "TSTP": {true, syscall.SIGTSTP}, "built-in": {false, syscall.SIGSTOP}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			began := time.Now()
			l := newLease(t, script(`echo $PPID >"$HOME/worker"; until [ -e "$HOME/go" ]; do sleep 0.1; done`))
			l.contract.Batch = c.batch
			mailbox := l.mailbox()
			l.feedTasks(1)
			l.start()
			worker, err := strconv.Atoi(l.awaitLine(mailbox, "worker"))
			l.must(err)
			l.must(syscall.Kill(worker, c.signal))
			time.Sleep(frozen)
			l.must(syscall.Kill(worker, syscall.SIGCONT))
			l.must(os.WriteFile(filepath.Join(mailbox, "go"), nil, 0o600))
			l.expect(1, wire.EventSucceeded, "")
			l.must(l.folder.Feed(record.Feed{Stop: true}))
			l.expectEnd(wire.EndStopped, "")
			if skipped := time.Since(began) - l.journal.Elapsed; c.batch && skipped < frozen/2 || !c.batch && l.journal.Elapsed < frozen {
				t.Errorf("its clock shows %s, and skipped %s", l.journal.Elapsed, skipped)
			}
		})
	}
}

func TestThePaidTimeEndsAfterAFreeze(t *testing.T) {
	t.Parallel()
	l := newLease(t, script(`kill -TSTP $PPID; sleep 4; kill -CONT $PPID; exec sleep 600`))
	l.contract.Batch, l.contract.Terms.Paid = true, 3*time.Second
	l.feedTasks(1)
	l.start()
	l.expectEnd(wire.EndPaidTime, "")
}
