package bandwidthstudy

import (
	"strings"
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/oar"
	"github.com/gridbroker/gridbroker/units"
)

// pair is two jobs that arrive together on one node, each asking for 3/4 of its bandwidth.
func pair() (*Design, mix) {
	d := &Design{
		nodes: 1, node: units.Resources{Cores: 4, Bandwidth: 2000 * units.MBps}, grace: 5 * time.Minute,
		jobs: 2, thresholds: []units.Slowdown{1.5}, reqTime: true,
	}
	d.applications[high] = []application{{"a", 1, 1000 * time.Second, 1500 * units.MBps}}
	return d, mix{"all", [classes]int{high: 100}}
}

func figures(t *testing.T, d *Design, m mix, r rule) (*simulation, map[string]string) {
	t.Helper()
	played, err := d.play(m, r, 1)
	if err != nil {
		t.Fatal(err)
	}
	byKey := map[string]string{}
	for _, figure := range played.measure() {
		byKey[figure.Key] = figure.String()
	}
	return played, byKey
}

func TestTwoJobsOnOneBusAsWorkedByHand(t *testing.T) {
	for r, want := range map[rule][2]string{
		{selector: oar.Consumable}:    {"2 21m40s 0.0% 0.0%", "2 0 0 1300 1 -1 -1 1 1000 -1 0 -1 -1 -1 -1 -1 -1 -1 1500 -1 1.5 1000 2 0100"},
		{oar.LessConsume, 1.5, false}: {"0 33m20s 25.0% 25.0%", "2 0 1000 1000 1 -1 -1 1 1500 -1 1 -1 -1 -1 -1 -1 -1 -1 1500 1.5 1 1000 1 1000"},
		{oar.LessConsume, 1.5, true}:  {"0 25m 50.0% 33.3%", "2 0 0 1500 1 -1 -1 1 1500 -1 1 -1 -1 -1 -1 -1 -1 -1 1500 1.5 1.5 1000 2 0100"},
	} {
		d, m := pair()
		played, f := figures(t, d, m, r)
		if got := strings.Join([]string{f["killed"], f["makespan"], f["useful_utilization"], f["work_done"]}, " "); got != want[0] {
			t.Errorf("%s: got %s, want %s", r, got, want[0])
		}
		if log := string(played.accounting(m)); !strings.HasSuffix(log, "\n"+want[1]+"\n") {
			t.Errorf("%s: the log is\n%s", r, log)
		}
	}
}

func TestAJobThatOneRuleRefusesIsLeftOutOfAll(t *testing.T) {
	d, m := pair()
	d.applications[high][0].tasks, d.thresholds, d.penalty = 2, []units.Slowdown{2, 1}, []bool{true}
	for i, refused := range []string{"0", "0", "2"} {
		if _, f := figures(t, d, m, d.rules()[i]); f["jobs"] != "0" || f["refused"] != refused || f["work_done"] != "unknown" {
			t.Errorf("%s: %v", d.rules()[i], f)
		}
	}
}

func TestAMixHasItsShareOfEachClass(t *testing.T) {
	d, _ := pair()
	d.jobs, d.meanGap, d.applications[low] = 50, time.Minute, d.applications[high]
	jobs, err := d.draw(mix{percent: [classes]int{low: 20, high: 80}}, 3)
	if err != nil {
		t.Fatal(err)
	}
	var count [classes]int
	for _, j := range jobs {
		count[j.class]++
	}
	if last := jobs[49].Submit; count != [classes]int{low: 10, high: 40} || last != 50*time.Minute {
		t.Errorf("%v jobs by class, the last at %v", count, last)
	}
}
