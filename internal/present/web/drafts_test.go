package web

import (
	"errors"
	"os"
	"strconv"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gridbroker/gridbroker/units"
)

func (s *drafts) addOfSize(token string, size units.Bytes) *draft {
	d := &draft{Files: bundle{size: size}}
	s.add(token, d)
	return d
}

func (s *drafts) has(d *draft) bool { return s.find(d.token, d.ID) == d }

func TestDraftsAreBoundedAtTheCostOfWhoeverHasTheMost(t *testing.T) {
	for name, test := range map[string]struct {
		users, each int
		size        units.Bytes
	}{
		"a user's number": {1, draftsPerToken, 1},
		"a user's size":   {1, int(draftBytesPerToken / maxUploadSize), maxUploadSize},
		"the number":      {maxDrafts / 2, 2, 1},
		"the size":        {int(maxDraftBytes / maxUploadSize / 2), 2, maxUploadSize},
	} {
		var s drafts
		modest, oldest := s.addOfSize("modest", 1), s.addOfSize("0", test.size)
		var latest *draft
		for i := range test.users * test.each {
			latest = s.addOfSize(strconv.Itoa(i%test.users), test.size)
		}
		if !s.has(modest) || s.has(oldest) || !s.has(latest) {
			t.Errorf("past %s, kept are: another's %t, the oldest %t, the latest %t", name, s.has(modest), s.has(oldest), s.has(latest))
		}
		if s.find("modest", latest.ID) != nil {
			t.Error("a user finds another's draft")
		}
	}
}

func TestADraftLeavesNothingOnDisk(t *testing.T) {
	folder, temporary := t.TempDir(), t.TempDir()
	t.Setenv("TMPDIR", temporary)
	synctest.Test(t, func(t *testing.T) {
		files, err := bundleOf(folder)
		if left, _ := os.ReadDir(temporary); err != nil || len(left) > 0 {
			t.Fatalf("a crash would leave %v: %v", left, err)
		}
		var s drafts
		d := &draft{Files: files}
		s.add("token", d)
		time.Sleep(draftLifetime - time.Second)
		if !s.has(d) {
			t.Error("it expired early")
		}
		time.Sleep(2 * time.Second)
		if _, err := files.content.Stat(); s.has(d) || !errors.Is(err, os.ErrClosed) {
			t.Errorf("it outlives its time: %v", err)
		}
	})
}
