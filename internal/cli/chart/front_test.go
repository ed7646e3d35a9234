package chart

import (
	"bytes"
	"encoding/xml"
	"image/png"
	"slices"
	"testing"
	"time"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/units"
)

func TestFrontNamesLimitsAndKeepsTheTitleText(t *testing.T) {
	const title = `<a> & $\b$`
	now, hour := time.Now(), units.Seconds(time.Hour)
	quote := api.Quote{
		Feasible: true, Budget: new(500 * units.Credit), Deadline: now.Add(5 * time.Hour),
		Plans: []api.Plan{{Cost: units.Credit, Duration: 8 * hour}, {Cost: 2 * units.Credit, Duration: hour, Chosen: true}},
	}
	var image bytes.Buffer
	var svg struct {
		Texts []string `xml:"g>text"`
	}
	if err := Front(&image, SVG, title, quote, now); err != nil {
		t.Fatal(err)
	}
	if err := xml.Unmarshal(image.Bytes(), &svg); err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{title, "chosen", "deadline", "budget of 500 (off the chart)", "time to the end, in hours"} {
		if !slices.Contains(svg.Texts, want) {
			t.Errorf("%q is not among %q", want, svg.Texts)
		}
	}
}

func TestFrontOfOneFreePlanIsAnImage(t *testing.T) {
	var image bytes.Buffer
	if err := Front(&image, PNG, "", api.Quote{Budget: new(units.Credits), Plans: []api.Plan{{}}}, time.Now()); err != nil {
		t.Fatal(err)
	}
	if _, err := png.Decode(&image); err != nil {
		t.Error(err)
	}
}
