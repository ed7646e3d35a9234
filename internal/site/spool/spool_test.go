package spool

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/internal/site/spool/record"
	"github.com/gridbroker/gridbroker/internal/transport/wire"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newLease(t *testing.T) (*Spool, *Lease) {
	s, err := Open(t.TempDir())
	must(t, err)
	lease, err := s.Create("a-1", record.Contract{Site: "lyon", Patience: time.Second})
	must(t, err)
	return s, lease
}

func take(t *testing.T, lease *Lease) *Claim {
	claim, err := Take(lease.Folder())
	must(t, err)
	t.Cleanup(func() { must(t, claim.Close()) })
	return claim
}

func tickets(numbers ...wire.Ticket) (feed record.Feed) {
	for _, ticket := range numbers {
		feed.Tasks = append(feed.Tasks, wire.Task{Ticket: ticket})
	}
	return feed
}

func checksumOf(content string) string {
	sum := sha256.Sum256([]byte(content))
	return hex.EncodeToString(sum[:])
}

func TestOneOfManyGetsTheClaim(t *testing.T) {
	for range 10 {
		_, lease := newLease(t)
		var winners atomic.Int32
		var racers sync.WaitGroup
		for range 4 {
			racers.Go(func() {
				if claim, err := Take(lease.Folder()); err == nil {
					winners.Add(1)
					claim.Close()
				} else if !errors.Is(err, ErrTaken) {
					t.Error(err)
				}
			})
		}
		revoked, err := lease.Revoke()
		racers.Wait()
		if revoked {
			winners.Add(1)
		}
		must(t, err)
		journal, err := lease.ReadJournal(1)
		if winners.Load() != 1 || err != nil || journal.Claimed == revoked {
			t.Fatalf("%d winners; revoked: %t; the journal is %+v, %v", winners.Load(), revoked, journal, err)
		}
	}
}

func TestTheFeedHasNoRepeatAndNoGap(t *testing.T) {
	_, lease := newLease(t)
	claim := take(t, lease)
	for _, step := range []struct{ fed, want record.Feed }{
		{tickets(1, 2), tickets(1, 2)},
		{tickets(2, 3, 5), tickets(3)},
		{record.Feed{Recall: 2}, record.Feed{Recall: 2}},
		{record.Feed{Cancel: record.Tickets{3}}, record.Feed{Cancel: record.Tickets{3}}},
		{record.Feed{Cancel: record.Tickets{1, 3}}, record.Feed{Cancel: record.Tickets{1}}},
		{record.Feed{Recall: 1, Stop: true}, record.Feed{Stop: true}},
		{record.Feed{Stop: true}, record.Feed{}},
	} {
		must(t, lease.Feed(step.fed))
		if got, err := claim.ReadFeed(); err != nil || !reflect.DeepEqual(got, step.want) {
			t.Fatalf("%+v came as %+v and %v", step.fed, got, err)
		}
	}
}

func TestTheJournalIsReadInStretches(t *testing.T) {
	_, lease := newLease(t)
	end := &wire.End{Cause: wire.EndIdle}
	first, second := wire.Event{Ticket: 1}, wire.Event{Ticket: 2}
	must(t, take(t, lease).Append(record.Entry{At: 1, Event: &first}, record.Entry{At: 2},
		record.Entry{At: 3, Event: &second}, record.Entry{At: 4, End: end}))
	for _, want := range []record.Journal{
		{Claimed: true, Elapsed: 2, Events: []wire.Event{first}, More: true},
		{Claimed: true, Elapsed: 4, Events: []wire.Event{second}, End: end},
		{Claimed: true, Elapsed: 4, End: end},
	} {
		if got, err := lease.ReadJournal(1); err != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("got %+v and %v, want %+v", got, err, want)
		}
	}
}

func TestARestartedAgentFindsWhatWasWhole(t *testing.T) {
	s, lease := newLease(t)
	claim := take(t, lease)
	must(t, lease.MarkAttempted())
	must(t, lease.Feed(tickets(1)))
	must(t, lease.Feed(tickets(2)))
	must(t, claim.Append(record.Entry{At: 1}, record.Entry{At: 2}))
	must(t, lease.SetEnd(wire.End{Cause: wire.EndDied}))
	must(t, lease.SetEnd(wire.End{Cause: wire.EndStopped}))
	for _, name := range []string{feedName, journalName} {
		info, err := os.Stat(lease.path(name))
		must(t, err)
		must(t, os.Truncate(lease.path(name), info.Size()-1))
	}

	s, err := Open(s.root)
	must(t, err)
	if tags, err := s.Tags(); err != nil || !slices.Equal(tags, []wire.Tag{"a-1"}) {
		t.Fatalf("got %v and %v", tags, err)
	}
	found, err := s.Lease("a-1")
	must(t, err)
	journal, err := found.ReadJournal(1)
	must(t, err)
	if found.Contract().Site != "lyon" || !found.Attempted() || found.Revoked() || found.End().Cause != wire.EndDied ||
		found.Fed().Ticket != 1 || journal.Elapsed != 1 {
		t.Errorf("found %+v, with %+v", found, journal)
	}
	must(t, found.Feed(tickets(2, 3)))
	if got, err := claim.ReadFeed(); err != nil || !reflect.DeepEqual(got, tickets(1, 2, 3)) {
		t.Errorf("the worker reads %+v and %v", got, err)
	}
}

func TestARemovedLeaseIsGoneForWorkers(t *testing.T) {
	s, lease := newLease(t)
	claim := take(t, lease)
	must(t, os.MkdirAll(filepath.Join(claim.Scratch(), "locked", "deep"), folderMode))
	must(t, os.Chmod(filepath.Join(claim.Scratch(), "locked"), 0))
	must(t, s.Remove(lease.Tag()))
	must(t, s.Remove(lease.Tag()))
	_, readErr := claim.ReadFeed()
	_, takeErr := Take(lease.Folder())
	_, openErr := s.Lease(lease.Tag())
	if left, _ := os.ReadDir(s.staging()); readErr != ErrGone || takeErr != ErrGone || !errors.Is(openErr, fs.ErrNotExist) || len(left) > 0 {
		t.Errorf("got %v, %v and %v, and left %v", readErr, takeErr, openErr, left)
	}
}

func TestNamesThatAreRefused(t *testing.T) {
	s, lease := newLease(t)
	if _, err := s.Create(lease.Tag(), record.Contract{}); !errors.Is(err, fs.ErrExist) {
		t.Errorf("a tag in use gave %v", err)
	}
	for _, name := range []string{"", "..", "a/../b", "A", "../contract"} {
		_, createErr := s.Create(wire.Tag(name), record.Contract{})
		_, openErr := lease.OpenFile(name)
		if slices.Contains([]error{createErr, openErr, s.Remove(wire.Tag(name)), s.PutInput(name, 0, strings.NewReader(""))}, nil) {
			t.Errorf("%q was accepted", name)
		}
	}
}

func TestAnOutputIsFoundByItsChecksum(t *testing.T) {
	_, lease := newLease(t)
	checksum, err := take(t, lease).PutFile(strings.NewReader("result"))
	must(t, err)
	file, err := lease.OpenFile(checksum)
	must(t, err)
	defer file.Close()
	if content, _ := io.ReadAll(file); string(content) != "result" || checksum != checksumOf("result") {
		t.Errorf("got %q as %s", content, checksum)
	}
}

func TestTheCacheHoldsOnlyUnalteredInputs(t *testing.T) {
	s, lease := newLease(t)
	claim, checksum := take(t, lease), checksumOf("data")
	if err := s.PutInput(checksum, 0, strings.NewReader("date")); err == nil || s.HasInput(checksum) {
		t.Fatal("a damaged input was cached")
	}
	must(t, s.PutInput(checksum, 0, strings.NewReader("data")))
	for _, mode := range []fs.FileMode{0o555, cachedMode} {
		path, err := claim.InputWithMode(checksum, mode)
		if content, _ := os.ReadFile(path); err != nil || !LooksIntact(path, mode) || string(content) != "data" {
			t.Fatalf("mode %v gave %q and %v", mode, content, err)
		}
		must(t, errors.Join(os.Chmod(path, fileMode), os.WriteFile(path, []byte("date"), 0), os.Chmod(path, mode)))
		if LooksIntact(path, mode) {
			t.Errorf("the change to %s is not seen", path)
		}
	}
	if _, err := claim.Input(checksum); err == nil || s.HasInput(checksum) {
		t.Error("an altered input is on offer")
	}
	must(t, s.PutInput(checksum, 0, strings.NewReader("data")))
	path, err := claim.InputWithMode(checksum, 0o555)
	if content, _ := os.ReadFile(path); err != nil || string(content) != "data" {
		t.Errorf("after a new fetch: %q and %v", content, err)
	}
}

func TestADamagedCopyOfTheProgramIsMadeAnew(t *testing.T) {
	s, err := Open(t.TempDir())
	program := filepath.Join(t.TempDir(), "program")
	if err := cmp.Or(err, os.WriteFile(program, []byte("right"), 0o755)); err != nil {
		t.Fatal(err)
	}
	copied, err := s.PutWorker(program)
	if err := cmp.Or(err, os.Chmod(copied, 0o700), os.WriteFile(copied, []byte("wrong"), 0), os.Chmod(copied, workerMode), os.Chtimes(copied, InputTime(), InputTime())); err != nil {
		t.Fatal(err)
	}
	_, err = s.PutWorker(program)
	if content, _ := os.ReadFile(copied); err != nil || string(content) != "right" {
		t.Errorf("the copy holds %q: %v", content, err)
	}
}
