package web

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/gridbroker/gridbroker/broker/api"
	"github.com/gridbroker/gridbroker/broker/client"
)

type plotPage struct {
	api.Status
	Query plotQuery
	// XChoices, YChoices and ColorChoices fill the form. The first of each is its default.
	XChoices, YChoices, ColorChoices []plotChoice
	// Problems name what the address asks for, and the stage does not have.
	Problems []string
	plotProgress
	// Total counts the tasks of the stage. Those that were read are Plotted, or left out for one of the three reasons.
	Total, Plotted, NoNumber, NotPositive, NotDone int
	// Needs names the columns in which a task must have a number.
	Needs                   string
	XName, YName, ColorName string
	Extremes                []plotExtreme
	Chart                   *plotChart
}

type plotChoice struct {
	Column api.Column
	Name   string
}

type plotExtreme struct {
	Name, Value string
	Task, Index int
}

func isParameter(column api.Column) bool {
	return strings.HasPrefix(string(column), string(api.ParameterColumn("")))
}

func showPlot(v *pageRequest) error {
	status, err := v.broker.Status(v.Context(), v.PathValue("id"))
	if err != nil {
		return err
	}
	asked, page := v.URL.Query(), plotPage{Status: status}
	stage := page.chooseStage(asked.Get("stage"))
	first, err := v.broker.Tasks(v.Context(), status.ID, client.TaskQuery{After: stage.Offset, Limit: 1, Brief: true})
	if err != nil {
		return err
	}
	page.offerColumns(first)
	x, y := page.choose(page.XChoices, asked.Get("x")), page.choose(page.YChoices, asked.Get("y"))
	color := page.choose(page.ColorChoices, asked.Get("color"))
	page.Query = plotQuery{status.Origin, status.ID, stage.Name, x.Column, y.Column, color.Column, asked.Has("logx"), asked.Has("logy")}
	if page.Total, page.XName, page.YName = stage.Tasks.Total, x.Name, y.Name; color.Column != "" {
		page.ColorName = color.Name
	}
	source := plotSource{
		offset: stage.Offset, total: stage.Tasks.Total, running: !status.State.Ended(),
		version: resultsVersion{stage.Tasks.Done, cmp.Or(status.Retried, &api.Retry{}).Number},
		values: func(after int, columns ...api.Column) (api.ValuePage, error) {
			return v.broker.Values(v.Context(), status.ID, after, columns...)
		},
	}
	err = v.dashboard.plotScans.of(page.Query).advance(source, scanSlice, func(s *scatter, progress plotProgress) { page.describe(s, progress, stage.Offset) })
	if err != nil {
		return err
	}
	return v.show("plot", "applications", "Plot of "+status.Name, page)
}

// chooseStage gives the stage of that name, or else the largest, which is most often the sweep.
func (p *plotPage) chooseStage(name string) api.StageStatus {
	if len(p.Stages) == 0 {
		return api.StageStatus{Tasks: p.Tasks}
	}
	if at := slices.IndexFunc(p.Stages, func(s api.StageStatus) bool { return s.Name == name }); at >= 0 {
		return p.Stages[at]
	}
	largest := slices.MaxFunc(p.Stages, func(a, b api.StageStatus) int { return cmp.Compare(a.Tasks.Total, b.Tasks.Total) })
	if name != "" {
		p.Problems = append(p.Problems, fmt.Sprintf("There is no stage %q, so the plot shows %s.", shortened(name), largest.Name))
	}
	return largest
}

func (p *plotPage) offerColumns(first api.TaskPage) {
	var parameters []plotChoice
	for _, name := range first.Columns {
		parameters = append(parameters, plotChoice{api.ParameterColumn(name), name})
	}
	for _, key := range first.ResultKeys {
		p.YChoices = append(p.YChoices, plotChoice{api.ResultColumn(key), "result." + key})
	}
	p.YChoices = append(p.YChoices, plotChoice{api.RuntimeColumn, "runtime in seconds"})
	p.XChoices = slices.Concat(parameters, []plotChoice{{api.IndexColumn, "task number"}}, p.YChoices)
	p.ColorChoices = append([]plotChoice{{"", "nothing"}}, parameters...)
}

func (p *plotPage) choose(choices []plotChoice, column string) plotChoice {
	if at := slices.IndexFunc(choices, func(c plotChoice) bool { return string(c.Column) == column }); at >= 0 {
		return choices[at]
	}
	if column != "" {
		p.Problems = append(p.Problems, fmt.Sprintf("These tasks have no %s so far, so the plot uses %s.", shortened(column), choices[0].Name))
	}
	return choices[0]
}

func (p *plotPage) describe(s *scatter, progress plotProgress, offset int) {
	p.plotProgress, p.Plotted, p.NoNumber, p.NotPositive = progress, s.plotted, s.noNumber, s.notPositive
	p.NotDone = progress.Read - s.plotted - s.noNumber - s.notPositive
	if p.Needs = p.YName; !s.x.words && s.yNumbers > s.plotted+s.notPositive {
		p.Needs += " or " + p.XName
	}
	if s.plotted == 0 {
		return
	}
	p.Chart = new(drawPlot(s, plotNames{p.XName, p.YName, p.ColorName}, offset))
	if !s.y.words {
		p.Extremes = []plotExtreme{
			{"Lowest", formatValue(s.lowest.y), s.lowest.task, s.lowest.task - offset},
			{"Highest", formatValue(s.highest.y), s.highest.task, s.highest.task - offset},
		}
	}
}
