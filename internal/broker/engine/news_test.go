package engine

import (
	"testing"

	"github.com/gridbroker/gridbroker/internal/broker/core"
)

func TestNewsReachesOnlyTheSitesThatItConcerns(t *testing.T) {
	var board newsBoard
	lyon, nancy := core.SiteID{Name: "lyon"}, core.SiteID{Name: "nancy"}
	ofLyon, ofNancy := board.latest(lyon), board.latest(nancy)
	go board.post(func(site core.SiteID) bool { return site == lyon })
	for latest, err := ofLyon, error(nil); latest == ofLyon; {
		if latest, err = board.await(t.Context(), lyon, ofLyon); err != nil {
			t.Fatal(err)
		}
	}
	if board.latest(nancy) != ofNancy {
		t.Error("another site has news")
	}
}
