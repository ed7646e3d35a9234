package core

import (
	"slices"
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/market"
	"github.com/gridbroker/gridbroker/units"
)

func TestTheViewsOfARunAgree(t *testing.T) {
	h := newHarness(t, newSite("a", 1, 1))
	id := h.submit(api.Application{Stage: tasks(20)})
	status := h.until(id, func(s api.Status) bool { return s.Tasks.Running == 4 })
	explanation, err := h.Explain(h.now, id)
	h.must(err)
	if len(explanation.Leases) != status.OpenLeases || explanation.Cores["a"] != 4 || len(h.RunningTasks(h.now, id)) != 4 {
		t.Errorf("the explanation is %+v", explanation)
	}
	if totals := h.Totals(h.now); totals.RunningLeases != status.OpenLeases || totals.Held != status.Held || totals.UnfinishedTasks != 20 {
		t.Errorf("the totals are %+v", totals)
	}
	if site := h.Sites(h.now, SharedGrid)[0]; site.Health != "up" || site.Clusters[0].BusyCores != 4 {
		t.Errorf("the site is %+v", site)
	}
}

func TestTheBoardNamesOnlyTheViewersApplications(t *testing.T) {
	h := newHarness(t, newSite("a", 1, 1))
	h.openAccount("ada", 100)
	h.until(h.submit(api.Application{Name: "secret", Stage: tasks(1)}, as("ada")), running)
	for viewer, want := range map[market.Account]string{"ada": "secret", "": "secret", "bob": ""} {
		board, err := h.Board(h.now, BoardQuery{Site: SiteID{Name: "a"}, Cluster: "main", From: h.now, To: h.now.Add(time.Hour), NodeCount: 1, Viewer: viewer}, nil)
		if err != nil || len(board.Bookings) != 1 || board.Bookings[0].Name != want {
			t.Errorf("%q sees %+v, %v", viewer, board.Bookings, err)
		}
	}
}

func TestTheCostsOfTheTasksAddUpToTheBill(t *testing.T) {
	h := newHarness(t, newSite("a", 1, 1), newSite("b", 1, 3))
	id := h.submit(api.Application{Stage: tasks(13)})
	spent := h.finish(id, api.Done).Spent
	record, err := h.Record(id)
	h.must(err)
	var sum units.Credits
	for task := 1; task <= 13; task++ {
		own := slices.DeleteFunc(slices.Clone(h.store.attempts), func(a Attempt) bool { return a.Task != task })
		sum += record.DescribeTask(task, 0, own, h.store.leases, false).Cost
	}
	if sum != spent {
		t.Errorf("the tasks cost %s, and the bill is %s", sum, spent)
	}
}

func TestApplicationsAreListedPageByPage(t *testing.T) {
	h := newHarness(t, newSite("a", 1, 1))
	for range 3 {
		h.submit(api.Application{Stage: tasks(1)})
	}
	for pick, want := range map[Listing]string{{Limit: 2}: "12", {Limit: 2, After: 2}: "3", {Limit: 2, NewestFirst: true}: "32", {Limit: 2, Account: "ada"}: ""} {
		got := ""
		for _, status := range h.Statuses(h.now, pick).Applications {
			got += status.ID
		}
		if got != want {
			t.Errorf("%+v lists %q, want %q", pick, got, want)
		}
	}
}

func TestOnlyAnApplicationThatHasEndedIsCleaned(t *testing.T) {
	h := newHarness(t, newSite("a", 1, 1))
	ended := h.submit(api.Application{Stage: tasks(1)})
	h.finish(ended, api.Done)
	live := h.submit(api.Application{Stage: tasks(1)})
	_, _, err := h.Clean(Cleaning{IDs: []ApplicationID{live}})
	h.wantRefusal(err, api.CodeConflict)
	_, _, err = h.Clean(Cleaning{Before: h.now.Add(time.Hour)})
	if err != nil || !h.statusOf(ended).Cleaned || h.statusOf(live).Cleaned {
		t.Errorf("the wrong ones are cleaned: %v", err)
	}
}
