package planning

import (
	"math"
	"testing"
	"time"
)

// withLater gives a chain of two stages with the second one sketched, as a plan of both left it.
func withLater(t *testing.T, whole Snapshot) Snapshot {
	sketches := proposalOf(t, whole).Sketches
	whole.Stages, whole.Later = whole.Stages[:1], []LaterStage{{After: []int{0}, Sketch: sketches[1]}}
	return whole
}

func twoStages() Snapshot {
	stage := measuredTasks(400, time.Minute, 0.05)
	return application(stage, cheapAndDear()...).withStage(stage.following("second", 0))
}

func TestASketchedStageKeepsItsPartOfTheTimeAndOfTheMoney(t *testing.T) {
	for name, whole := range map[string]Snapshot{
		"deadline": twoStages().withDeadline(time.Hour),
		"budget":   twoStages().withBudget(25).hurried(),
	} {
		alone := whole
		alone.Stages = whole.Stages[:1]
		dear := func(s Snapshot) float64 { return float64(proposalOf(t, s).Parts[0].Placement["dear/main"]) }
		planned, sketched, forgotten := dear(whole), dear(withLater(t, whole)), dear(alone)
		if math.Abs(sketched-planned) > 20 || math.Abs(forgotten-planned) < 100 {
			t.Errorf("under a %s, the dear site gets %v tasks with the second stage planned, %v with it sketched, and %v without it", name, planned, sketched, forgotten)
		}
	}
}

func TestAPlanThatIsNoLongerSafeAsksForAllTheStages(t *testing.T) {
	s := withLater(t, twoStages().withDeadline(time.Hour))
	if proposal := proposalOf(t, s); proposal.NeedsAllStages || proposal.Outlook != nil {
		t.Errorf("nothing has changed, but the proposal is %+v", proposal)
	}
	s.Now = s.Now.Add(40 * time.Minute)
	if !proposalOf(t, s).NeedsAllStages {
		t.Error("the first stage has lost the time of the second, and is still planned alone")
	}
}
